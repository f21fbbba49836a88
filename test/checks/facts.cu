// checks: divergent-barrier,divergent-warp-sync,out-of-bounds
// flags: -arch=sm_90 -DNDEBUG
// option: divergent-barrier.Assume=stated: n % 32 == 0; ops::entry: shape.cols % 32 == 0; of_block: blockDim.x == 64
#include <cassert>
#define LANES 32
#define REQUIRE(condition) assert((condition) && "as documented")
#define EXCHANGE(n)                                    \
  const int i = blockIdx.x * blockDim.x + threadIdx.x; \
  if (i >= (n)) return;                                \
  y[i] = __shfl_xor_sync(~0u, y[i], 16)
struct Shape { int rows, cols; };
namespace limits { constexpr int Warp = 32; }

__global__ void plain(float *y, int n) {
  EXCHANGE(n); // expect: divergent-warp-sync
}
__global__ void too_weak(float *y, int n) {
  assert(n % 8 == 0);
  EXCHANGE(n); // expect: divergent-warp-sync
}
__global__ void by_macro(float *y, int n) { REQUIRE(n % LANES == 0); EXCHANGE(n); }
__global__ void by_field(float *y, Shape s) { assert((size_t)s.cols % limits::Warp == 0); EXCHANGE(s.cols); }
template <class T, int Bytes> __global__ void by_argument(T *y, int n) {
  const int spare = n % (Bytes / sizeof(T));
  assert(!spare && only_in_debug_builds(n));
  EXCHANGE(n);
}
__global__ void by_host(float *y, int n) { EXCHANGE(n); }
__global__ void stated(float *y, int n) { EXCHANGE(n); }
__global__ void by_entry(float *y, int n) { EXCHANGE(n); }

void run(float *y, int n, Shape s) {
  const int blocks = (n + 255) / 256;
  plain<<<blocks, 256>>>(y, n);
  too_weak<<<blocks, 256>>>(y, n);
  by_macro<<<blocks, 256>>>(y, n);
  by_field<<<(s.cols + 255) / 256, 256>>>(y, s);
  by_argument<float, 128><<<blocks, 256>>>(y, n);
  stated<<<blocks, 256>>>(y, n);
}
void host(float *y, const Shape *s) {
  assert((s->cols & 31) == 0);
  by_host<<<(s->cols + 255) / 256, 256>>>(y, s->cols);
}
namespace ops {
void entry(float *y, const Shape &shape) { by_entry<<<(shape.cols + 255) / 256, 256>>>(y, shape.cols); }
} // namespace ops

__global__ void of_block(float *y) {
  if (threadIdx.x < 64) __syncthreads();
  y[threadIdx.x] = 0;
  __syncthreads();
}

// Facts about loaded values.
#define SEGMENT(fact)                                                      \
  const int first = offsets[blockIdx.x], end = offsets[blockIdx.x + 1];    \
  fact;                                                                    \
  float sum = 0;                                                           \
  for (int i = first + threadIdx.x; i < end; i += 32) sum += __shfl_xor_sync(~0u, y[i], 16); \
  out[blockIdx.x * 32 + threadIdx.x] = sum
__global__ void padded(const float *y, const int *offsets, float *out) {
  SEGMENT(__builtin_assume((end - first) % 32 == 0));
}
__global__ void half_padded(const float *y, const int *offsets, float *out) {
  SEGMENT(__builtin_assume(first % 16 == 0 && end % 16 == 0)); // expect: divergent-warp-sync
}
void segments(const float *y, const int *offsets, float *out, int n) {
  padded<<<n, 32>>>(y, offsets, out);
  half_padded<<<n, 32>>>(y, offsets, out);
}

// What the host copies to constant memory.
__constant__ Shape shape;
__constant__ int width;
__global__ void fits() { __shared__ int row[64]; row[shape.cols - 1] = 0; }
__global__ void overruns() { __shared__ int row[64]; row[width - 1] = 0; } // expect: out-of-bounds
__global__ void changed() { __shared__ int row[64]; row[width - 1] = 0; }
static void configure(int cols) {
  const Shape own{1, cols};
  cudaMemcpyToSymbol(shape, &own, sizeof own);
  cols *= 2;
  cudaMemcpyToSymbol(width, &cols, sizeof(int));
}
void configure_again();
static void launch_overruns() { overruns<<<1, 1>>>(); }
void constants() {
  configure(64);
  fits<<<1, 1>>>();
  launch_overruns();
  configure_again();
  changed<<<1, 1>>>();
}
