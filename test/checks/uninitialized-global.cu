// checks: uninitialized-global
#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void copy(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void add(float *p) { p[threadIdx.x] += 1; }
__global__ void count(float *total, const int *flags) {
  if (flags[threadIdx.x]) atomicAdd(total, 1);
}
__global__ void clearAndCount(float *total) {
  if (threadIdx.x == 0) *total = 0;
  __syncthreads();
  atomicAdd(total, 1);
}
__global__ void store(float *p, bool adds) { p[threadIdx.x] = 1 + (adds ? p[threadIdx.x] : 0); }
__global__ void scan(float *p, int n) {
  for (int i = 0; i < n; ++i) p[i] = i > 0 ? p[i - 1] + 1 : 0;
}
__global__ void chain(volatile float *flags) {
  if (blockIdx.x > 0)
    while (flags[blockIdx.x - 1] == 0) {}
  flags[blockIdx.x] = 1;
}
__global__ void fillAll(float **table) { table[blockIdx.x][threadIdx.x] = 0; }
void prepare(float *p);
void prepareAll(void **list);

static float *fresh() {
  float *p;
  cudaMalloc(&p, 128);
  return p;
}

void kernels(float *out, const int *flags, bool adds, int n) {
  copy<<<1, 32>>>(out, fresh()); // expect: uninitialized-global
  add<<<1, 32>>>(fresh()); // expect: uninitialized-global
  count<<<1, 32>>>(fresh(), flags); // expect: uninitialized-global
  chain<<<4, 1>>>(fresh()); // expect: uninitialized-global
  store<<<1, 32>>>(fresh(), true); // expect: uninitialized-global
  store<<<1, 32>>>(fresh(), false);
  store<<<1, 32>>>(fresh(), adds);
  clearAndCount<<<1, 32>>>(fresh());
  scan<<<1, 1>>>(fresh(), n);
  float *sums = fresh();
  for (int i = 0; i < n; ++i) store<<<1, 32>>>(sums, i > 0);
}

void written(float **table, bool clears) {
  float *a = fresh(), *b = fresh(), *c = fresh(), *d = fresh(), *e = fresh(), *f = fresh();
  fill<<<1, 32>>>(a);
  add<<<1, 32>>>(a);
  if (clears) cudaMemset(b, 0, 128);
  add<<<1, 32>>>(b);
  thrust::fill(thrust::device, c, c + 32, 0.f);
  add<<<1, 32>>>(c);
  prepare(d);
  add<<<1, 32>>>(d);
  void *list[] = {e};
  prepareAll(list);
  add<<<1, 32>>>(e);
  cudaMemcpy(table, &f, sizeof f, cudaMemcpyHostToDevice);
  fillAll<<<1, 32>>>(table);
  add<<<1, 32>>>(f);
}

struct Solver {
  float *sums, *parts[4];
  void reset();
  void start(int n) {
    cudaMalloc(&sums, 128);
    reset();
    add<<<1, 32>>>(sums);
    cudaMalloc(&parts[0], 128);
    for (int i = 0; i < n; ++i) cudaMemset(parts[i], 0, 128);
    add<<<1, 32>>>(parts[0]);
    cudaMalloc(&parts[1], 128);
    add<<<1, 32>>>(parts[1]); // expect: uninitialized-global
  }
};

void copies(float *host, float *device) {
  cudaMemcpy(device, fresh(), 128, cudaMemcpyDeviceToDevice);
  cudaMemcpy(host, fresh(), 128, cudaMemcpyDeviceToHost); // expect: uninitialized-global
}

void products(cublasHandle_t blas, const float *a) {
  const float one = 1, zero = 0;
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, 4, a, 4, &zero, fresh(), 4);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, a, 4, a, 4, &one, fresh(), 4); // expect: uninitialized-global
}

void graphs(cudaStream_t stream) {
  float *cleared = fresh(), *left = fresh();
  cudaGraph_t graph;
  cudaGraphExec_t run;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 32, 0, stream>>>(cleared);
  add<<<1, 32, 0, stream>>>(left); // expect: uninitialized-global
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&run, graph, 0);
  cudaMemsetAsync(cleared, 0, 128, stream);
  cudaGraphLaunch(run, stream);
}
