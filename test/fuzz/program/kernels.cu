// With callers.cu, a program whose summaries have every kind of record.
struct Layer {
  float *out, *in;
  int size;
  void run();
};

__global__ void shift(float *__restrict__ to, const float *__restrict__ from, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    to[i] = from[i + 1];
}
void Layer::run() {
  if (size > 0)
    shift<<<1, 32>>>(out, in, size);
}

__device__ int total(int mine, bool waits) {
  if (waits)
    __syncthreads();
  return __shfl_down_sync(~0u, mine, 1);
}

__global__ void halves(float *io) {
  if (threadIdx.x < 128)
    __syncthreads();
  __syncthreads();
  io[threadIdx.x] = 0;
}
void start(float *io, int threads) { halves<<<1, threads>>>(io); }

float *copy(const float *host, int n) {
  float *made;
  cudaMalloc(&made, n * sizeof(float));
  cudaMemcpy(made, host, n * sizeof(float), cudaMemcpyHostToDevice);
  return made;
}
