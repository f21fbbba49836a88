// checks: out-of-bounds
#include <thrust/device_vector.h>

__device__ int globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
__constant__ float weights[4];
struct Tiles { float left[32], right[32]; };

__global__ void arrays(float *io) {
  __shared__ float line[64], square[8][8];
  __shared__ Tiles tiles;
  float own[4];
  line[threadIdx.x] = io[0];
  io[1] = line[threadIdx.x + 1];                   // expect: out-of-bounds
  io[2] = line[threadIdx.x - 1];                   // expect: out-of-bounds
  io[3] = threadIdx.x > 0 ? line[threadIdx.x - 1] : 0;
  io[4] = square[0][threadIdx.x];
  io[5] = square[threadIdx.x / 4][0];              // expect: out-of-bounds
  io[6] = reinterpret_cast<float4 *>(line)[threadIdx.x / 2].x; // expect: out-of-bounds
  tiles.left[threadIdx.x] = 0;                     // expect: out-of-bounds
  tiles.right[threadIdx.x % 32] = 0;
  for (int k = 0; k <= 4; ++k)
    own[k] = io[k];                                // expect: out-of-bounds
  for (int k = 0; k < 5; ++k)
    io[k] = weights[k];                            // expect: out-of-bounds
  for (const float *p = own; p != own + 4; ++p)
    io[7] += *p;
}
void startArrays(float *io) { arrays<<<1, 64>>>(io); }

// The host may know that n is small, and data may be within any bound.
__global__ void limitedElsewhere(float *io, const int *index, int n) {
  __shared__ float line[32];
  if (threadIdx.x < n)
    line[threadIdx.x] = 0;
  for (int k = 0; k < n; ++k)
    io[k] = line[k];
  if (n > 40)
    io[0] = line[40]; // expect: out-of-bounds
  io[1] = line[index[threadIdx.x]] + line[n];
}
void startLimited(float *io, int *index, int n) { limitedElsewhere<<<1, 64>>>(io, index, n); }

__global__ void longLoop(float *io, int n) {
  __shared__ float line[1000];
  if (globalIndex() < n)
    for (int k = threadIdx.x; k < 1024; k += 8)
      line[k] = io[k];                             // expect: out-of-bounds
}
void startLong(float *io, int n) { longLoop<<<(n + 7) / 8, 8>>>(io, n); }

// Without a launch, only threads that surely exist count.
__global__ void unseen(float *io, int n) {
  __shared__ float line[16];
  if (globalIndex() < n)
    line[threadIdx.x] = 0;
  if (threadIdx.x < 32)
    io[0] = line[threadIdx.x];                     // expect: out-of-bounds
}

template <int> __global__ void dynamic(float *io) {
  extern __shared__ float line[];
  line[threadIdx.x] = io[0];                       // expect: out-of-bounds
}
__global__ void enough(float *io) {
  extern __shared__ float line[];
  line[threadIdx.x] = io[0];
}
void startDynamic(float *io, int threads, int bytes, int warp) {
  dynamic<0><<<1, threads, threads>>>(io);
  dynamic<0><<<1, 64>>>(io);                       // expect: out-of-bounds
  enough<<<1, threads, threads * sizeof(float)>>>(io);
  enough<<<1, 1024, bytes>>>(io);
  enough<<<1, 64, 64 * 32 / warp * sizeof(float)>>>(io);
}

__global__ void bare(float *to) { to[globalIndex()] = 0; }            // expect: out-of-bounds
__global__ void wrapped(float *to) { to[globalIndex()] = 0; }         // expect: out-of-bounds
__global__ void inVector(float *to) { to[globalIndex()] = 0; }        // expect: out-of-bounds
__global__ void shifted(float *to, int n) {
  if (globalIndex() < n) to[globalIndex()] = 0;                       // expect: out-of-bounds
}
__global__ void before(float *to, int n) {
  if (const int i = globalIndex(); i < n) to[i - 1] = 0;              // expect: out-of-bounds
}
__global__ void strided(float *to, int n) {
  for (int i = globalIndex(); i <= n; i += gridDim.x * blockDim.x)
    to[i] = 0;                                                        // expect: out-of-bounds
}
__global__ void exact(float *to) { to[globalIndex()] = 0; }
__global__ void guarded(float *to, int n) {
  if (globalIndex() < n) to[globalIndex()] = 0;
}
struct Buffer {
  explicit Buffer(int n) { cudaMalloc(&cells, n * sizeof(float)); }
  float *cells;
};
void startAllocated(int n, int other, int threads) {
  float *cells;
  cudaMalloc(&cells, n * sizeof(float));
  const Buffer buffer(n);
  thrust::device_vector<float> vector(n);
  const int blocks = (n + 127) / 128;
  bare<<<(n + threads - 1) / threads, threads>>>(cells);
  wrapped<<<blocks, 128>>>(buffer.cells);
  inVector<<<(vector.size() + 127) / 128, 128>>>(thrust::raw_pointer_cast(vector.data()));
  shifted<<<blocks, 128>>>(cells + 1, n);
  before<<<blocks, 128>>>(cells, n);
  strided<<<blocks, 128>>>(cells, n);
  exact<<<n / 128, 128>>>(cells);
  exact<<<other, 128>>>(cells);
  exact<<<1000, 128>>>(cells);
  guarded<<<blocks, 128>>>(cells, other);
  vector.resize(blocks * 128);
  exact<<<blocks, 128>>>(thrust::raw_pointer_cast(vector.data()));
}

// The subscript of the last plane wraps, as the buffer has 2^32 elements.
__global__ void first_of_planes(const float *in, float *out, int side) {
  out[blockIdx.x] = in[int(blockIdx.x) * side * side]; // expect: out-of-bounds
}
__global__ void first_of_wide_planes(const float *in, float *out, int side) {
  out[blockIdx.x] = in[size_t{blockIdx.x} * side * side];
}
void read_planes() {
  float *in, *out;
  cudaMalloc(&in, sizeof(float) << 32);
  cudaMalloc(&out, sizeof(float) * 1024);
  first_of_planes<<<1024, 1>>>(in, out, 2048);
  first_of_wide_planes<<<1024, 1>>>(in, out, 2048);
}
