// checks: noncontiguous-tensor
#include <cstdlib>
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
__global__ void strided(float *p, long stride) { p[threadIdx.x * stride] = 1; }
__global__ void scalar(float *p) { *p = 1; }
void check_input(const at::Tensor &);

void entry(const at::Tensor &view, at::Tensor checked, const at::Tensor &made_dense,
           const at::Tensor &with_stride, const at::Tensor &elsewhere, const at::Tensor &one) {
  if (!checked.is_contiguous()) std::abort();
  check_input(elsewhere);
  copy<<<1, 32>>>(checked.data_ptr<float>(),
                  view.data_ptr<float>()); // expect: noncontiguous-tensor
  copy<<<1, 32>>>(elsewhere.data_ptr<float>(), made_dense.contiguous().data_ptr<float>());
  strided<<<1, 32>>>(with_stride.data_ptr<float>(), with_stride.stride(0));
  scalar<<<1, 1>>>(one.data_ptr<float>());
}
