template <class T> struct Slot {
  static constexpr bool IsPair = sizeof(T) == 8;
  __device__ int key(T value) const {
    if constexpr (this->IsPair)
      return value.x;
    else
      return value;
  }
};
__global__ void k(int *p) { *p = Slot<int>().key(*p) + Slot<int2>().key({1, 2}); }
