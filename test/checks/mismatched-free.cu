// checks: mismatched-free
#include <stdexcept>
#include <cstdlib>
#define CHECK(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void copy(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }

void kinds() {
  float *device, *pinned, *managed, *pooled, *heap = new float[4];
  cudaMalloc(&device, 16);
  cudaMallocHost(&pinned, 16);
  cudaMallocManaged(&managed, 16);
  cudaMallocAsync(&pooled, 16, 0);
  free(device); // expect: mismatched-free
  cudaFree(pinned); // expect: mismatched-free
  cudaFreeHost(heap); // expect: mismatched-free
  cudaFree(managed);
  cudaFree(pooled);
}

static void release(float *p) { CHECK(cudaFree(p)); }
static void reset(float *&p) { cudaFree(p); p = nullptr; }

void lifetimes(int n, bool failed, float *given) {
  float *a, *b, *c;
  cudaMalloc(&a, 128);
  cudaMalloc(&b, 128);
  cudaMalloc(&c, 128);
  if (failed) { cudaFree(a); throw std::runtime_error("failed"); }
  if (n == 0) { cudaFree(a); return; }
  release(a);
  release(a); // expect: mismatched-free
  reset(b);
  reset(b);
  cudaFree(given);
  fill<<<1, 32>>>(given); // expect: mismatched-free
  for (int i = 0; i < n; ++i) {
    float *own;
    cudaMalloc(&own, 128);
    copy<<<1, 32>>>(own, c);
    cudaFree(own);
    if (i == n - 1) cudaFree(c);
  }
}

void in_a_loop(float *p, int n) {
  for (int i = 0; i < n; ++i) {
    fill<<<1, 32>>>(p); // expect: mismatched-free
    cudaFree(p);
  }
}

struct Buffer {
  float *cells;
  Buffer() { cudaMalloc(&cells, 128); }
  ~Buffer() { cudaFree(cells); }
};

float copied_owner() {
  Buffer first;
  { Buffer second = first; }
  fill<<<1, 32>>>(first.cells); // expect: mismatched-free
  return 0;
}

struct Mirror {
  float *host = nullptr;
  void grow() { cudaMallocHost(&host, 128); }
  ~Mirror() { delete[] host; } // expect: mismatched-free
};

struct Either {
  float *host = nullptr;
  bool is_pinned = false;
  void pin() { cudaMallocHost(&host, 128); is_pinned = true; }
  void page() { host = new float[32]; }
  ~Either() { if (is_pinned) cudaFreeHost(host); else delete[] host; }
};

void complain(int status, const char *text);
#define VERBOSE(call) ((call) == cudaSuccess ? (void)0 : complain(call, cudaGetErrorString(call)))

void repeats_a_failed_release(void *p) { VERBOSE(cudaFree(p)); }

void releases_twice_verbosely(void *p) {
  VERBOSE(cudaFree(p));
  cudaFree(p); // expect: mismatched-free
}
