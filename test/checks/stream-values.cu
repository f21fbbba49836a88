// checks: stream-mismatch
#include <cublas_v2.h>
#include <thrust/advance.h>
#include <thrust/device_ptr.h>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }

static void onlyNull(float *p, cudaStream_t stream) {
  cudaMemset(p, 0, 128);
  fill<<<1, 32, 0, stream>>>(p);
}
static void handsOn(float *p, cudaStream_t stream = nullptr) { onlyNull(p, stream); }
static void sometimesNull(float *p, cudaStream_t stream) {
  cudaMemset(p, 0, 128); // expect: stream-mismatch
  fill<<<1, 32, 0, stream>>>(p);
}
void withoutStream(float *a) { handsOn(a); }
void callers(float *b, float *c, cudaStream_t stream) {
  sometimesNull(b, nullptr);
  sometimesNull(c, stream);
}

void handleWithoutStream(float *x, cudaStream_t stream) {
  cublasHandle_t blas;
  cublasCreate(&blas);
  const float two = 2;
  fill<<<1, 32, 0, stream>>>(x);
  cublasSscal(blas, 32, &two, x, 1); // expect: stream-mismatch
}
void handleWithStream(float *x, cudaStream_t stream) {
  cublasHandle_t blas;
  cublasCreate(&blas);
  cublasSetStream(blas, stream);
  const float two = 2;
  fill<<<1, 32, 0, stream>>>(x);
  cublasSscal(blas, 32, &two, x, 1);
  fill<<<1, 32>>>(x); // expect: stream-mismatch
}
void handleOfCaller(cublasHandle_t blas, float *x) {
  const float two = 2;
  fill<<<1, 32>>>(x);
  cublasSscal(blas, 32, &two, x, 1);
}

void timers(float *p, cudaEvent_t start, cudaEvent_t stop, cudaStream_t stream) {
  cudaEventRecord(start); // expect: stream-mismatch
  fill<<<1, 32, 0, stream>>>(p);
  cudaEventRecord(stop);
  cudaEventRecord(start, stream);
  fill<<<1, 32, 0, stream>>>(p);
  cudaEventRecord(stop, stream);
}

float *movesAnIterator(float *p, cudaStream_t stream) {
  fill<<<1, 32, 0, stream>>>(p);
  return thrust::next(thrust::device_ptr<float>(p), 8).get();
}
