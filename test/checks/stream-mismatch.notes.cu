// checks: stream-mismatch
#include <cub/device/device_reduce.cuh>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void copy(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }
namespace at {
struct Tensor {
  template <class T> T *data_ptr() const;
  bool is_contiguous() const;
  Tensor contiguous() const;
  long stride(int) const;
  int get_device() const;
  void *impl;
};
namespace cuda {
struct CUDAStream { operator cudaStream_t() const; };
CUDAStream getCurrentCUDAStream();
struct CUDAGuard { explicit CUDAGuard(int); };
} // namespace cuda
} // namespace at

static void clear(float *p, cudaStream_t stream = 0) { cudaMemsetAsync(p, 0, 128, stream); }

void omits(float *a, float *b, float *c, float *d, float *unrelated, cudaStream_t stream) {
  cudaMemsetAsync(a, 0, 128, stream); // expect: stream-mismatch
  copy<<<1, 32, 0, stream>>>(b, a);
  fill<<<1, 32, 0, stream>>>(b); // expect: stream-mismatch
  fill<<<1, 32, 0, stream>>>(unrelated); // expect: stream-mismatch
  clear(c, stream); // expect: stream-mismatch
  cudaMemset(d, 0, 128); // expect: stream-mismatch
  copy<<<1, 32, 0, stream>>>(d, c);
}

void libraries(float *a, float *b, float *sum, void *scratch, size_t bytes, cudaStream_t stream) {
  copy<<<1, 32, 0, stream>>>(a, b);
  cub::DeviceReduce::Sum(scratch, bytes, a, sum, 32, stream);
  cub::DeviceReduce::Sum(scratch, bytes, a, sum, 32, stream); // expect: stream-mismatch
  thrust::fill(thrust::device, b, b + 32, 0.f); // expect: stream-mismatch
  fill<<<1, 32, 0, stream>>>(b);
  thrust::fill(thrust::cuda::par.on(stream), b, b + 32, 0.f);
}

void in_turn(float *a, float *host, cudaStream_t stream) {
  cudaMemcpy(a, host, 128, cudaMemcpyHostToDevice);
  fill<<<1, 32, 0, stream>>>(a);
  cudaStreamSynchronize(stream);
  fill<<<1, 32>>>(a);
  cudaDeviceSynchronize();
}

// The default stream keeps order with one that is created in the plain way.
void blocking(float *a) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  fill<<<1, 32, 0, stream>>>(a);
  fill<<<1, 32>>>(a);
}

void blocking_array(float *a, int count) {
  cudaStream_t streams[4];
  for (int i = 0; i < count; ++i) cudaStreamCreate(&streams[i]);
  for (int i = 0; i < count; ++i) fill<<<1, 32, 0, streams[i]>>>(a + 32 * i);
  fill<<<1, 32>>>(a);
}

void on_purpose(float *a, cudaStream_t stream) {
  fill<<<1, 32, 0, stream>>>(a);
  fill<<<1, 32, 0, 0>>>(a);
}

void ignores(float *a, cudaStream_t stream) {
  fill<<<1, 32, 16, stream>>>(a); // expect: stream-mismatch
}

void tensors(const at::Tensor &a, const at::Tensor &b) {
  fill<<<1, 32>>>(a.data_ptr<float>()); // expect: stream-mismatch
  fill<<<1, 32, 0, at::cuda::getCurrentCUDAStream()>>>(b.data_ptr<float>());
}
