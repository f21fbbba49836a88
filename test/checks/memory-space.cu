// checks: memory-space
// flags: -arch=sm_90 --extended-lambda
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>
#include <vector>
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void copy(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void maybe(float *p, bool used) { if (used) *p = 1; }
struct View { float *cells; };
__global__ void through(View view) { view.cells[threadIdx.x] = 1; }
__device__ float table[32];
__managed__ float both[32];

float pointers() {
  float *device, stack[32], *heap = new float[32], *registered = static_cast<float *>(malloc(128));
  std::vector<float> vector(32);
  cudaMalloc(&device, 128);
  cudaHostRegister(registered, 128, cudaHostRegisterMapped);
  copy<<<1, 32>>>(device, both);
  fill<<<1, 32>>>(registered);
  maybe<<<1, 1>>>(stack, false);
  fill<<<1, 32>>>(stack); // expect: memory-space
  fill<<<1, 32>>>(vector.data()); // expect: memory-space
  through<<<1, 32>>>(View{heap}); // expect: memory-space
  fill<<<1, 32>>>(table); // expect: memory-space
  cudaMemcpy(device, heap, 128, cudaMemcpyHostToDevice);
  cudaMemcpy(device, heap, 128, cudaMemcpyDeviceToHost); // expect: memory-space
  cudaMemcpy(table, heap, 128, cudaMemcpyHostToDevice); // expect: memory-space
  cudaMemcpyToSymbol(table, heap, 128);
  fill<<<1, 32>>>(&device[4]);
  return device[0]; // expect: memory-space
}

template <class Body> __global__ void each(Body body) { body(threadIdx.x); }

struct Ramp {
  float *cells;
  void device_only() {
    each<<<1, 32>>>([=] __device__(int i) { cells[i] = i; }); // expect: memory-space
  }
  void either_side() {
    each<<<1, 32>>>([=] __host__ __device__(int i) { cells[i] = i; }); // expect: memory-space
  }
  void copies() { each<<<1, 32>>>([*this] __device__(int i) { cells[i] = i; }); }
};

struct Managed { static void *operator new(size_t); };
struct Reachable : Managed {
  float *cells;
  void run() { each<<<1, 32>>>([=] __device__(int i) { cells[i] = i; }); }
};

struct Shape {
  __host__ __device__ virtual float area() const { return side; }
  float side;
};
__global__ void measure(const Shape *shape, float *out) { *out = shape->area(); }
__global__ void only_fields(const Shape *shape, float *out) { *out = shape->side; }
__global__ void build(Shape *shape) { new (shape) Shape; }

void shapes(float *out) {
  Shape host, *copied, *built;
  cudaMalloc(&copied, sizeof host);
  cudaMalloc(&built, sizeof host);
  cudaMemcpy(copied, &host, sizeof host, cudaMemcpyHostToDevice);
  only_fields<<<1, 1>>>(copied, out);
  measure<<<1, 1>>>(copied, out); // expect: memory-space
  build<<<1, 1>>>(built);
  measure<<<1, 1>>>(built, out);
}

void clears_a_holder() {
  View view;
  cudaMalloc(&view.cells, 128);
  memset(view.cells, 0, 128); // expect: memory-space
  memset(&view, 0, sizeof view);
}
