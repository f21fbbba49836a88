// checks: missing-restrict
static __global__ void add(const float *__restrict__ a, float *__restrict__ b) { b[threadIdx.x] += a[threadIdx.x]; } // expect: missing-restrict
static __global__ void once_in_place(const float *a, float *b) { b[threadIdx.x] += a[threadIdx.x]; }
static __global__ void unknown_origin(const float *a, float *b) { b[threadIdx.x] += a[threadIdx.x]; }
__global__ void exported(const float *a, float *b) { b[threadIdx.x] += a[threadIdx.x]; }
static __global__ void exchanges(const float *a, float *b) {
  b[threadIdx.x] = a[threadIdx.x];
  __syncthreads();
  b[32 + threadIdx.x] = b[31 - threadIdx.x];
}

void run(float *given) {
  float *a, *b;
  cudaMalloc(&a, 256);
  cudaMalloc((void **)&b, 256);
  add<<<1, 32>>>(a, b);
  add<<<1, 32>>>(b + 1, a);
  once_in_place<<<1, 32>>>(a, b);
  once_in_place<<<1, 32>>>(a, a);
  unknown_origin<<<1, 32>>>(given, b);
  exported<<<1, 32>>>(a, b);
  exchanges<<<1, 32>>>(a, b);
}

static __global__ void in_a_graph(const float *a, float *b) { b[threadIdx.x] += a[threadIdx.x]; }
void record(cudaKernelNodeParams &node) {
  float *a, *b;
  cudaMalloc(&a, 256);
  cudaMalloc(&b, 256);
  in_a_graph<<<1, 32>>>(a, b);
  node.func = (void *)in_a_graph;
}
