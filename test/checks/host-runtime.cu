// checks: memory-space,mismatched-free,size-mismatch,out-of-bounds,cooperative-launch
#include <cstdlib>
#include <cublas_v2.h>
#include <functional>
#include <thread>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void drain(float *p) { p[threadIdx.x] = 0; }
__constant__ float weights[8];
void mayThrow();

void symbols(float *host) {
  cudaMemcpyToSymbol(weights, host, 4 * sizeof(float), 4 * sizeof(float));
  cudaMemcpyToSymbol(weights, host, 8 * sizeof(float), 4 * sizeof(float)); // expect: size-mismatch
}

void releases(float *given, float *other, cudaStream_t stream) {
  cudaHostRegister(given, 128, 0);
  cudaHostUnregister(given);
  free(given);
  cudaHostRegister(other, 128, 0);
  cudaFreeHost(other); // expect: mismatched-free
  float *p, *retried, *unset;
  cudaMallocAsync(&p, 128, stream);
  cudaFreeAsync(p, stream);
  fill<<<1, 32, 0, stream>>>(p); // expect: mismatched-free
  cudaMalloc(&retried, 128);
  if (cudaFree(retried) != cudaSuccess) cudaFree(retried);
  cudaFree(unset); // expect: mismatched-free
}

void pools(cudaMemPool_t any, cudaStream_t stream) {
  cudaMemPool_t own;
  cudaDeviceGetDefaultMemPool(&own, 0);
  float *a, *b;
  cudaMallocFromPoolAsync(&a, 128, any, stream);
  cudaMallocFromPoolAsync(&b, 128, own, stream);
  a[0] = 1;
  b[0] = 1; // expect: memory-space
}

float vectors() {
  thrust::host_vector<float> host(32);
  thrust::device_vector<float> device(32);
  fill<<<1, 32>>>(thrust::raw_pointer_cast(device.data()));
  fill<<<1, 32>>>(thrust::raw_pointer_cast(host.data())); // expect: memory-space
  const float copied = device[0] + host[0];
  return copied + *thrust::raw_pointer_cast(device.data()); // expect: memory-space
}

void lambdas(std::function<void()> &later) {
  later = [] {
    float *p;
    cudaMalloc(&p, 128);
    *p = 1; // expect: memory-space
  };
  std::thread([] {
    float *p;
    cudaMallocHost(&p, 128);
    cudaFree(p); // expect: mismatched-free
  }).join();
}

void handlers() {
  float *p;
  try {
    cudaMalloc(&p, 128);
    mayThrow();
    cudaFree(p);
  } catch (int) {
    cudaFree(p);
  } catch (...) {
    float *q;
    cudaMalloc(&q, 128);
    cudaFree(q);
    cudaFree(q); // expect: mismatched-free
  }
}

void matrices(cublasHandle_t blas, int m, int n, int k) {
  float *a, *b, *c, host[4] = {};
  cudaMalloc(&a, sizeof(float) * m * k);
  cudaMalloc(&b, sizeof(float) * k * n);
  cudaMalloc(&c, sizeof(float) * m * n);
  const float one = 1;
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &one, c, m);
  cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_T, m, n, k, &one, a, k, b, n, &one, c, m);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, m, n, k, &one, a, m, b, k, &one, c, m); // expect: out-of-bounds
  cublasSscal(blas, 4, &one, host, 1); // expect: memory-space
}

void occupancy(float *p, int units) {
  int own, other;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&own, fill, 32, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&other, drain, 32, 0);
  void *arguments[] = {&p};
  cudaLaunchCooperativeKernel((void *)fill, own * units, 32, arguments);
  cudaLaunchCooperativeKernel((void *)fill, min(own, other) * units, 32, arguments);
  cudaLaunchCooperativeKernel((void *)fill, other * units, 32, arguments); // expect: cooperative-launch
  cudaLaunchCooperativeKernel((void *)fill, own * units, 64, arguments); // expect: cooperative-launch
}
