template <class T> struct Table {
  T *Slots;
  __device__ T *slot(T i) { return Slots + i; }
  __device__ const T *slot(T i) const { return Slots + i; }
};
template <class T> struct View : Table<T> {
  __device__ void clear(T i) { *slot(i) = 0; }
};
__global__ void k(View<int> v) { v.clear(threadIdx.x); }
