// checks: index-overflow
#include <cstdint>
#include <cstdlib>
__global__ void touch(float *p) { p[threadIdx.x] = 0; }
struct Table { int64_t start[4]; int length[4]; };
__global__ void by_table(float *p, Table t) { p[t.start[blockIdx.x] + t.length[blockIdx.x]] = 0; }

void sizes(float **p, int rows, int cols, size_t wide) {
  cudaMalloc(p, rows * cols * sizeof(float)); // expect: index-overflow
  cudaMalloc(p, sizeof(float) * rows * cols);
  cudaMalloc(p, rows * 4 * sizeof(float));
  cudaMalloc(p, wide * cols * sizeof(float));
  *p = (float *)malloc(cols * rows * sizeof(float));
}
void tested(float **p, int rows, int cols) {
  if (rows > 4096 || cols > 4096) std::abort();
  cudaMalloc(p, rows * cols * sizeof(float));
}
void slices(float *all, int layers, int rows, int cols) {
  for (int l = 0; l < layers; ++l) {
    touch<<<1, 32>>>(all + l * rows * cols); // expect: index-overflow
    touch<<<1, 32>>>(all + (size_t)l * rows * cols);
  }
}
void tables(float *p, const int64_t *lengths, int rows, int cols) {
  Table t;
  for (int i = 0; i < 4; ++i) {
    t.start[i] = i * rows * cols; // expect: index-overflow
    t.length[i] = lengths[i];     // expect: index-overflow
  }
  by_table<<<4, 1>>>(p, t);
}
void on_purpose(float *p, const int64_t *lengths) {
  Table t{};
  t.length[0] = static_cast<int>(lengths[0]);
  by_table<<<1, 1>>>(p, t);
}

__global__ void share(float *done, int jobs) {
  done[blockIdx.x * jobs / gridDim.x] = 1; // expect: index-overflow
  done[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = 1;
}
