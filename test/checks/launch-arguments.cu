// checks: launch-arguments
#include <cuda_fp16.h>

struct Shape {
  int rows, columns;
};
__global__ void scale(float *data, int n, float by) { data[threadIdx.x % n] *= by; }
__global__ void fill(void *to, size_t bytes, Shape shape) {}
__global__ void halves(__half *data, unsigned n) {}

void too_few(float *data, int n) {
  void *arguments[] = {&data, &n};
  cudaLaunchKernel((void *)scale, 1, 32, arguments); // expect: launch-arguments
}

void too_many(float *data, int n, float by) {
  void *arguments[] = {&data, &n, &by, &n};
  cudaLaunchKernel((void *)&scale, 1, 32, arguments); // expect: launch-arguments
}

void wrong_types(double *data, size_t n, double by) {
  void *arguments[] = {
      (void *)&data, // expect: launch-arguments
      (void *)&n,    // expect: launch-arguments
      (void *)&by,   // expect: launch-arguments
  };
  cudaLaunchCooperativeKernel(scale, 1, 32, arguments);
}

void swapped(float *data, int n, float by) {
  void *arguments[] = {
      &data,
      &by, // expect: launch-arguments
      &n,  // expect: launch-arguments
  };
  cudaLaunchKernel((void *)scale, 1, 32, arguments);
}

void too_narrow(char *to, int bytes, Shape shape) {
  void *arguments[] = {&to, &bytes, &shape}; // expect: launch-arguments
  cudaLaunchKernel((void *)fill, 1, 32, arguments);
}

void ends_with_null(float *data, unsigned n, float by) {
  void *arguments[] = {&data, &n, &by, nullptr};
  cudaLaunchKernel((void *)scale, 1, 32, arguments);
}

void address_and_bits(unsigned long long to, long bytes, int2 shape, unsigned short *bits, int n) {
  void *first[] = {&to, &bytes, &shape}, *second[] = {&bits, &n};
  cudaLaunchKernel((void *)fill, 1, 32, first);
  cudaLaunchKernel((void *)halves, 1, 32, second);
}

void filled_later(float *data, int n, float by) {
  void *arguments[3] = {&data};
  arguments[1] = &n;
  arguments[2] = &by;
  cudaLaunchKernel((void *)scale, 1, 32, arguments);
}
