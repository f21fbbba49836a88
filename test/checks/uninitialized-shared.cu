// checks: uninitialized-shared

__global__ void histogram(const unsigned char *in, int *out) {
  __shared__ int bins[256];
  atomicAdd(&bins[in[threadIdx.x]], 1);            // expect: uninitialized-shared
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}
__global__ void cleared(const unsigned char *in, int *out) {
  __shared__ int bins[256];
  for (int k = threadIdx.x; k < 256; k += blockDim.x)
    bins[k] = 0;
  __syncthreads();
  atomicAdd(&bins[in[threadIdx.x]], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

__global__ void returnsEarly(const float *in, float *out, int n) {
  __shared__ float part[128];
  const int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n)
    return;
  part[threadIdx.x] = in[i];
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      part[threadIdx.x] += part[threadIdx.x + half]; // expect: uninitialized-shared
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = part[0];
}
__global__ void staysInside(const float *in, float *out, int n) {
  __shared__ float part[128];
  const int i = blockIdx.x * 128 + threadIdx.x;
  if (i < n)
    part[threadIdx.x] = in[i];
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && i + half < n)
      part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = part[0];
}
__global__ void unused(const float *in, float *out, int n) {
  __shared__ float part[128];
  const int i = blockIdx.x * 128 + threadIdx.x;
  if (i < n)
    part[threadIdx.x] = in[i];
  __syncthreads();
  const float twice = 2 * part[threadIdx.x];
  if (i < n)
    out[i] = twice;
}

// Four warps fill four slots. Lane 0 then sums either those, or all 32.
template <int Lanes> __device__ float sumOfSlots(float mine) {
  for (int step = Lanes / 2; step > 0; step /= 2)
    mine += __shfl_down_sync(~0u, mine, step);
  return mine;
}
__global__ void allSlots(const float *in, float *out) {
  __shared__ float slots[32];
  if (threadIdx.x % 32 == 0)
    slots[threadIdx.x / 32] = in[threadIdx.x];
  __syncthreads();
  const float sum = sumOfSlots<32>(slots[threadIdx.x % 32]); // expect: uninitialized-shared
  if (threadIdx.x == 0)
    *out = sum;
}
template <int Lanes> __global__ void someSlots(const float *in, float *out) {
  __shared__ float slots[32];
  if (threadIdx.x % 32 == 0)
    slots[threadIdx.x / 32] = in[threadIdx.x];
  __syncthreads();
  const float sum = sumOfSlots<Lanes>(slots[threadIdx.x % 32]);
  if (threadIdx.x == 0)
    *out = sum;
}
// No launch shows this one, and it may well have 32 warps.
template __global__ void someSlots<32>(const float *, float *);

__device__ void fill(float *);
__global__ void writtenElsewhere(const int *index, float *out) {
  __shared__ float handed[32], scattered[32];
  fill(handed);
  scattered[index[threadIdx.x]] = 1;
  __syncthreads();
  out[threadIdx.x] = handed[threadIdx.x] + scattered[threadIdx.x];
}

// This is a race, which cuda-shared-race reports.
__global__ void races(float *out) {
  __shared__ float value;
  if (threadIdx.x != 0)
    out[threadIdx.x] = value;
  else
    value = 1;
}

void start(const float *in, float *out, int n) {
  returnsEarly<<<(n + 127) / 128, 128>>>(in, out, n);
  staysInside<<<(n + 127) / 128, 128>>>(in, out, n);
  unused<<<(n + 127) / 128, 128>>>(in, out, n);
  allSlots<<<1, 128>>>(in, out);
  someSlots<4><<<1, 128>>>(in, out);
}
