#define UNROLL #pragma unroll
#define NO_UNROLL \
  #pragma unroll 1
__global__ void clear(int *out) {
  UNROLL
  for (int i = 0; i < 4; ++i) {
    NO_UNROLL
    for (int j = 0; j < 4; ++j)
      out[4 * i + j] = 0;
  }
}
