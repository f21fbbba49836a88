#ifdef __CUDA_ARCH__
template <int N> struct Row {
  static constexpr int length = N;
  static __device__ int last(const int *cells, int length = length) { return cells[length - 1]; }
};
__device__ int tail(const int *cells) { return Row<4>::last(cells); }
#endif
