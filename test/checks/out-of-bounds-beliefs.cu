// checks: out-of-bounds
// No allocation is in sight, so the code's own tests and grids show the counts.
#include <cassert>
#include <cmath>
#define ITEM (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void unguarded(float *out, const float *in, int n) {
  const float value = in[ITEM]; // expect: out-of-bounds
  out[ITEM] = value;
}
__global__ void guarded(float *out, int n) {
  if (ITEM < n) out[ITEM] = 0;
}
__global__ void one_too_many(float *out, int n) {
  if (ITEM > n) return;
  out[ITEM] = 0; // expect: out-of-bounds
}
__global__ void from_one(float *out, int n) {
  const int i = ITEM + 1;
  if (i <= n) out[i - 1] = 0;
}
__global__ void clamped(float *out, const float *in, int n) {
  const float value = in[min((int)ITEM, n - 1)];
  if (ITEM < n) out[ITEM] = value;
}
__global__ void wrapped(float *out, int n) { atomicAdd(&out[ITEM % 7], 1.f); }
__global__ void per_block(float *out, int n) {
  if (threadIdx.x == 0) out[blockIdx.x] = 0;
}
__global__ void padding(float *out, const float *in, int n) {
  out[ITEM] = ITEM < n ? in[ITEM] : 0.f;
}
__global__ void early_load(float *out, const float *in, int n) {
  const float value = in[ITEM]; // expect: out-of-bounds
  if (ITEM < n) out[ITEM] = value;
}
__global__ void late_store(float *out, float *copy, int n) {
  if (ITEM < n) out[ITEM] = 1;
  copy[ITEM] = 2; // expect: out-of-bounds
}
__global__ void asserted(float *out, int n) {
  assert(n % 128 == 0);
  out[ITEM] = 0;
}
__global__ void fast_path(float *out, int n) {
  if (n % 128 == 0 || ITEM < n) out[ITEM] = 0;
}
void rounded(float *a, float *b, int n) {
  const int blocks = (n + 127) / 128;
  unguarded<<<blocks, 128>>>(a, b, n);
  guarded<<<blocks, 128>>>(a, n);
  one_too_many<<<blocks, 128>>>(a, n);
  from_one<<<blocks, 128>>>(a, n);
  clamped<<<blocks, 128>>>(a, b, n);
  wrapped<<<blocks, 128>>>(a, n);
  per_block<<<blocks, 128>>>(a, n);
  padding<<<blocks, 128>>>(a, b, n);
  early_load<<<blocks, 128>>>(a, b, n);
  late_store<<<blocks, 128>>>(a, b, n);
  asserted<<<blocks, 128>>>(a, n);
  fast_path<<<blocks, 128>>>(a, n);
}

// Each way to round up.
__global__ void fill1(int *out) { out[ITEM] = 1; } // expect: out-of-bounds
__global__ void fill2(int *out) { out[ITEM] = 2; } // expect: out-of-bounds
__global__ void fill3(int *out) { out[ITEM] = 3; } // expect: out-of-bounds
__global__ void fill4(int *out) { out[ITEM] = 4; } // expect: out-of-bounds
__global__ void fill5(int *out) { out[ITEM] = 5; } // expect: out-of-bounds
__global__ void fill6(int *out) { out[ITEM] = 6; } // expect: out-of-bounds
__global__ void exact(int *out) { out[ITEM] = 7; }
__global__ void checked(int *out) { out[ITEM] = 8; }
void spellings(int *out, int n, int threads) {
  fill1<<<(n - 1) / 64 + 1, 64>>>(out);
  fill2<<<n / 64 + 1, 64>>>(out);
  fill3<<<n / 64 + (n % 64 != 0), 64>>>(out);
  fill4<<<(int)std::ceil(n / 64.f), 64>>>(out);
  fill5<<<(n + threads - 1) / threads, threads>>>(out);
  fill6<<<(n + 63) >> 6, 64>>>(out);
  exact<<<n / 64, 64>>>(out);
  if (n % 64 == 0) checked<<<(n + 63) / 64, 64>>>(out);
}

// The callers' constants decide.
__global__ void whole(int *out) { out[ITEM] = 1; }
__global__ void ragged(int *out) { out[ITEM] = 1; } // expect: out-of-bounds
static void launch_whole(int *out, int n) { whole<<<(n + 63) / 64, 64>>>(out); }
static void launch_ragged(int *out, int n) { ragged<<<(n + 63) / 64, 64>>>(out); }
void constants(int *out) {
  launch_whole(out, 640);
  launch_ragged(out, 650);
}

// An allocation outranks a belief.
__global__ void padded(int *out) { out[ITEM] = 1; }
void allocate(int n) {
  const int blocks = (n + 63) / 64;
  int *out;
  cudaMalloc(&out, blocks * 64 * sizeof(int));
  padded<<<blocks, 64>>>(out);
}

__global__ void rows_only(float *image, int width, int height) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (y < height) image[y * width + x] = 0; // expect: out-of-bounds
}
__global__ void both_axes(float *image, int width, int height) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x < width && y < height) image[y * width + x] = 0;
}
void images(float *image, int width, int height) {
  const dim3 grid((width + 15) / 16, (height + 15) / 16), block(16, 16);
  rows_only<<<grid, block>>>(image, width, height);
  both_axes<<<grid, block>>>(image, width, height);
}

// With no launch, only a load that feeds guarded stores is suspect.
__global__ void unseen_load(float *out, const float *in, int n) {
  const float value = in[ITEM]; // expect: out-of-bounds
  if (ITEM < n) out[ITEM] = value;
}
__global__ void two_lengths(float *shorter, float *longer, int m) {
  if (ITEM < m) shorter[ITEM] = 0;
  longer[ITEM] = 0;
}

// The count sizes the buffer and is never read, and the grid is anybody's.
__global__ void ignores_count(int *out, int n) { out[ITEM] = 1; } // expect: out-of-bounds
__global__ void uses_count(int *out, int n) {
  if (ITEM < n) out[ITEM] = 1;
}
void free_grid(int n, int blocks) {
  int *out;
  cudaMalloc(&out, n * sizeof(int));
  ignores_count<<<blocks, 64>>>(out, n);
  uses_count<<<blocks, 64>>>(out, n);
}

// The block's row and the thread's row are added in separate steps.
__global__ void in_two_steps(float *out, const char *in, int rows, int pitch) {
  const float2 *own = (const float2 *)(in + pitch * (blockIdx.x * 4));
  const float2 value = own[threadIdx.y * (pitch / sizeof(float2)) + threadIdx.x]; // expect: out-of-bounds
  if (blockIdx.x * 4 + threadIdx.y < rows) out[(blockIdx.x * 4 + threadIdx.y) * 32 + threadIdx.x] = value.x;
}
// A count that fits the array would not need a second block.
__global__ void staged(float *out, int n) {
  __shared__ float row[64];
  if (ITEM < n) out[ITEM] = row[threadIdx.x] = 1; // expect: out-of-bounds
}
void more(float *out, const char *in, int rows, int pitch) {
  in_two_steps<<<(rows + 3) / 4, dim3(32, 4)>>>(out, in, rows, pitch);
  staged<<<(rows + 127) / 128, 128>>>(out, rows);
}

// The grid comes from the count, by a function that is not seen.
dim3 grid_for(int count);
#define FOLDED ((blockIdx.x + blockIdx.y * gridDim.x) * blockDim.x + threadIdx.x)
__global__ void forgets(float *out, int n) { out[FOLDED] = 0; } // expect: out-of-bounds
__global__ void remembers(float *out, int n) {
  if (FOLDED < n) out[FOLDED] = 0;
}
__global__ void not_told(float *out) { out[FOLDED] = 0; }
void by_function(float *out, int n) {
  forgets<<<grid_for(n), 256>>>(out, n);
  remembers<<<grid_for(n), 256>>>(out, n);
  not_told<<<grid_for(n), 256>>>(out);
}
