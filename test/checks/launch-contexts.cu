// checks: divergent-barrier,divergent-warp-sync,shared-race
// A fault counts only if a launch of this file can make it happen.

__global__ void rows_fit(float *data, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    data[i] += 1;
    __syncthreads();
  }
}
static void start_rows_fit(float *data, int n) { rows_fit<<<1, 128>>>(data, n); }
void constant_through_a_helper(float *data) { start_rows_fit(data, 1024); }
void tested_by_the_caller(float *data, int n) {
  if (n % 128 == 0)
    start_rows_fit(data, n);
}

__global__ void rows_ragged(float *data, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    data[i] += 1;
    __syncthreads(); // expect: divergent-barrier
  }
}
void one_launch_of_two(float *data) {
  rows_ragged<<<1, 128>>>(data, 1024);
  rows_ragged<<<1, 128>>>(data, 1000);
}

__global__ void block_is_the_bound(float *data, int n) {
  if (threadIdx.x < n)
    data[threadIdx.x] = __shfl_xor_sync(~0u, data[threadIdx.x], 1);
  __syncthreads();
}
void block_from_the_size(float *data, int warps) {
  block_is_the_bound<<<1, warps * 32>>>(data, warps * 32);
}

__global__ void sizes_from_a_table(float *data) {
  if (threadIdx.x < 48)
    __syncthreads();
}
void try_each_size(float *data) {
  const int sizes[] = {8, 16, 32};
  for (int i = 0; i < 3; ++i)
    sizes_from_a_table<<<1, sizes[i]>>>(data);
}

__global__ void third_step(int *out) {
  __shared__ int cells[128];
  for (int step = 0; step < 5; ++step) {
    cells[threadIdx.x] = out[threadIdx.x];
    if (step == 2)
      out[threadIdx.x] = cells[127 - threadIdx.x]; // expect: shared-race
    __syncthreads();
  }
}

__global__ void far_threads(int *out) {
  __shared__ int cell;
  if (threadIdx.x == 0)
    cell = out[0];
  if (threadIdx.x == 100)
    out[1] = cell; // expect: shared-race
}

__global__ void far_thread_is_not_launched(int *out) {
  __shared__ int cell;
  if (threadIdx.x == 0)
    cell = out[0];
  if (threadIdx.x == 100)
    out[1] = cell;
}

void races(int *out) {
  third_step<<<1, 128>>>(out);
  far_threads<<<1, 128>>>(out);
  far_thread_is_not_launched<<<1, 64>>>(out);
}

// Neither value is known, but an int and a pair of floats are not one value.
__device__ int packed(float);
__global__ void regions_overlap(const float *in) {
  __shared__ int words[32];
  words[threadIdx.x] = packed(in[threadIdx.x]);
  if (threadIdx.x == 0)
    *(float2 *)(words + 16) = make_float2(in[0], in[1]); // expect: shared-race
}

// The flag may have any value, so the rest of the loop is reached.
__global__ void behind_a_flag(int *out) {
  __shared__ int done;
  while (true) {
    if (threadIdx.x == 0)
      done = out[0];
    __syncthreads();
    if (done != 1)
      break;
    if (threadIdx.x % 2 == 0)
      __syncthreads(); // expect: divergent-barrier
    __syncthreads();
  }
}
