// checks: missing-device-guard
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

void unguarded(const at::Tensor &a) {
  fill<<<1, 32>>>(a.data_ptr<float>()); // expect: missing-device-guard
}

static void start(const at::Tensor &a) { fill<<<1, 32>>>(a.data_ptr<float>()); }

void guarded(const at::Tensor &a) {
  const at::cuda::CUDAGuard guard(a.get_device());
  start(a);
}

void chosen(const at::Tensor &a) {
  cudaSetDevice(a.get_device());
  start(a);
}

void no_tensor(float *a) { fill<<<1, 32>>>(a); }
