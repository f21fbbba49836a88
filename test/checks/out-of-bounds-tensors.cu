// checks: out-of-bounds,divergent-barrier
// These declarations stand in for PyTorch's. real_torch.py has the real headers.
#include <cstdlib>
#include <initializer_list>
#include <thrust/device_vector.h>
# 1 "torch.h" 3
namespace c10 {
template <class T> struct ArrayRef {
  ArrayRef(const std::initializer_list<T> &);
  const T &operator[](unsigned long) const;
  const T *first;
};
template <class T> bool operator==(ArrayRef<T>, ArrayRef<T>);
} // namespace c10
namespace at {
using IntArrayRef = c10::ArrayRef<long>;
struct Tensor {
  template <class T> T *data_ptr() const;
  long size(long) const;
  long stride(long) const;
  long dim() const;
  long numel() const;
  IntArrayRef sizes() const;
  Tensor view(IntArrayRef) const;
  Tensor unsqueeze(long) const;
  void *impl;
};
Tensor empty(IntArrayRef);
Tensor empty_like(const Tensor &);
} // namespace at
# 32 "out-of-bounds-tensors.cu"
#define CHECK(condition) if (!(condition)) std::abort()
#define ITEM (blockIdx.x * 64 + threadIdx.x)

__global__ void whole(float *v, int n) {
  if (ITEM < n) __syncthreads();
  v[ITEM] += 1;
  __syncthreads();
}
void stable_size(const at::Tensor &x) {
  CHECK(x.dim() == 1 && x.size(0) % 64 == 0);
  whole<<<(x.numel() + 63) / 64, 64>>>(x.data_ptr<float>(), x.sizes()[0]);
}

__global__ void like(float *out, int n) {
  if (ITEM <= n) out[ITEM] = 0; // expect: out-of-bounds
}
void of_like(at::Tensor x) {
  like<<<(x.numel() + 63) / 64, 64>>>(at::empty_like(x).data_ptr<float>(), x.numel());
}

template <int Step> __global__ void rows(float *out, const float *in, int width) {
  for (int c = threadIdx.x; c < width; c += 64) out[blockIdx.x * width + c] = in[blockIdx.x * width * Step + c];
}
__global__ void skips_rows(const float *in, float *out, int width) {
  for (int c = threadIdx.x; c < width; c += 64)
    out[blockIdx.x * width + c] = in[blockIdx.x * width * 2 + c]; // expect: out-of-bounds
}
__global__ void by_stride(const float *in, float *out, long pitch, int width) {
  for (int c = threadIdx.x; c < width; c += 64) out[blockIdx.x * width + c] = in[blockIdx.x * pitch + c];
}
void matrices(at::Tensor x, at::Tensor other, at::Tensor any_rank) {
  CHECK(x.dim() == 2);
  CHECK(other.sizes() == x.sizes());
  float *out = at::empty({x.size(0), x.size(-1)}).data_ptr<float>();
  rows<1><<<x.size(0), 64>>>(out, other.data_ptr<float>(), x.size(1));
  skips_rows<<<x.size(0), 64>>>(other.data_ptr<float>(), out, x.size(1));
  by_stride<<<x.size(0), 64>>>(x.data_ptr<float>(), out, x.stride(0), x.size(1));
  // It may have a third axis.
  rows<2><<<any_rank.size(0), 64>>>(at::empty_like(any_rank).data_ptr<float>(), any_rank.data_ptr<float>(),
                                    any_rank.size(1));
}

__global__ void quads(float *v) { v[blockIdx.x * 4 + threadIdx.x] = 0; }
__global__ void eights(float *v) { v[blockIdx.x * 8 + threadIdx.x] = 0; } // expect: out-of-bounds
void views(at::Tensor x) {
  const at::Tensor table = x.view({-1, 4});
  quads<<<table.size(0), 4>>>(table.data_ptr<float>());
  eights<<<table.size(0), 8>>>(table.data_ptr<float>());
}

__global__ void past_vector(int *v, int n) {
  if (ITEM < n) v[ITEM + 1] = 0; // expect: out-of-bounds
}
void of_vector(thrust::device_vector<int> &v) {
  past_vector<<<(v.size() + 63) / 64, 64>>>(thrust::raw_pointer_cast(v.data()), v.size());
}
