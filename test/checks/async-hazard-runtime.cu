// checks: async-hazard
#include <cstdlib>
#include <cuda.h>
#include <cufft.h>
#include <vector>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void copy(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void await(volatile int *flag) { while (!*flag) {} }

static cudaStream_t aside() {
  cudaStream_t made;
  cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
  return made;
}

void blockingCopies(float *out, const float *in) {
  const cudaStream_t side = aside();
  float *a, *b, *c, *host = static_cast<float *>(calloc(1 << 20, 1));
  cudaMalloc(&a, 1 << 20);
  cudaMalloc(&b, 1 << 20);
  cudaMalloc(&c, 1 << 20);
  cudaMemcpy(a, host, 128, cudaMemcpyHostToDevice);
  copy<<<1, 32, 0, side>>>(out, a);
  cudaMemcpy(b, host, 1 << 20, cudaMemcpyHostToDevice);
  copy<<<1, 32, 0, side>>>(out, b); // expect: async-hazard
  cudaMemcpy(c, in, 128, cudaMemcpyDeviceToDevice);
  copy<<<1, 32, 0, side>>>(out, c); // expect: async-hazard
}

float fills(cudaStream_t stream) {
  float *a, *b;
  cudaMallocManaged(&a, 128);
  cudaMallocManaged(&b, 128);
  cudaMemset(a, 0, 128);
  cudaMemsetAsync(b, 0, 128, stream);
  cudaStreamDestroy(stream);
  return a[0] +
         b[0]; // expect: async-hazard
}

void registers(float *device, cudaStream_t stream) {
  float *host = static_cast<float *>(calloc(32, 4));
  cudaHostRegister(host, 128, 0);
  cudaMemcpyAsync(device, host, 128, cudaMemcpyHostToDevice, stream);
  host[0] = 1; // expect: async-hazard
  cudaHostUnregister(host);
  cudaMemcpyAsync(device, host, 128, cudaMemcpyHostToDevice, stream);
  host[0] = 2;
}

void setsAFlag(cudaStream_t stream) {
  int *flag;
  cudaMallocHost(&flag, 4);
  *flag = 0;
  await<<<1, 1, 0, stream>>>(flag);
  *flag = 1;
}

void arrayOfStreams(float *scratch, float *parts) {
  cudaStream_t streams[4];
  for (int i = 0; i < 4; ++i) cudaStreamCreate(&streams[i]);
  for (int i = 0; i < 4; ++i) fill<<<1, 32, 0, streams[i]>>>(parts + 32 * i);
  for (int i = 0; i < 4; ++i) fill<<<1, 32, 0, streams[i]>>>(scratch); // expect: async-hazard
}

void vectorOfStreams(float *scratch, int n) {
  std::vector<cudaStream_t> streams(n);
  for (int i = 0; i < n; ++i) cudaStreamCreate(&streams[i]);
  for (int i = 0; i < n; ++i) fill<<<1, 32, 0, streams[i]>>>(scratch); // expect: async-hazard
}

float waitsInAnotherOrder(float *device) {
  cudaStream_t streams[8];
  float *host;
  cudaMallocHost(&host, 8 * 128);
  for (int i = 0; i < 8; ++i) cudaStreamCreate(&streams[i]);
  for (int i = 0; i < 8; ++i)
    cudaMemcpyAsync(host + 32 * i, device, 128, cudaMemcpyDeviceToHost, streams[7 - i]);
  for (int i = 0; i < 8; ++i) cudaStreamSynchronize(streams[i]);
  return host[0];
}

void doubleBuffers(float *device, cudaStream_t stream, int n) {
  float *early[2], *waited[2];
  cudaEvent_t sent[2];
  cudaMallocHost(&early[0], 128);
  cudaMallocHost(&early[1], 128);
  cudaMallocHost(&waited[0], 128);
  cudaMallocHost(&waited[1], 128);
  for (int i = 0; i < 2; ++i) cudaEventCreate(&sent[i]);
  for (int i = 0; i < n; ++i) {
    early[i % 2][0] = i; // expect: async-hazard
    cudaMemcpyAsync(device, early[i % 2], 128, cudaMemcpyHostToDevice, stream);
  }
  for (int i = 0; i < n; ++i) {
    if (i >= 2) cudaEventSynchronize(sent[i % 2]);
    waited[i % 2][0] = i;
    cudaMemcpyAsync(device, waited[i % 2], 128, cudaMemcpyHostToDevice, stream);
    cudaEventRecord(sent[i % 2], stream);
  }
}

void streamOrderedMemory(float *out) {
  const cudaStream_t first = aside(), second = aside();
  float *p;
  cudaMallocAsync(&p, 128, first);
  fill<<<1, 32, 0, first>>>(p);
  cudaStreamSynchronize(first);
  copy<<<1, 32, 0, second>>>(out, p);
  cudaFreeAsync(p, first); // expect: async-hazard
}

void transforms(cufftComplex *data) {
  const cudaStream_t first = aside(), second = aside();
  cufftHandle plan;
  cufftPlan1d(&plan, 16, CUFFT_C2C, 1);
  cufftSetStream(plan, first);
  fill<<<1, 32, 0, first>>>(reinterpret_cast<float *>(data));
  cufftExecC2C(plan, data, data, CUFFT_FORWARD);
  cufftSetStream(plan, second);
  cufftExecC2C(plan, data, data, CUFFT_INVERSE); // expect: async-hazard
}

float driver(CUdeviceptr device, CUstream stream) {
  void *host;
  cuMemAllocHost(&host, 128);
  cuMemcpyDtoHAsync(host, device, 128, stream);
  return *static_cast<float *>(host); // expect: async-hazard
}

float graphs(const float *device, cudaStream_t stream) {
  float *host;
  cudaMallocHost(&host, 128);
  cudaGraph_t graph;
  cudaGraphExec_t run;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(host, device, 128, cudaMemcpyDeviceToHost, stream);
  cudaStreamEndCapture(stream, &graph);
  host[0] = 0;
  cudaGraphInstantiate(&run, graph, 0);
  cudaGraphLaunch(run, stream);
  return host[0]; // expect: async-hazard
}
