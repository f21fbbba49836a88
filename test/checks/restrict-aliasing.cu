// checks: restrict-aliasing
// flags: -arch=sm_90 --extended-lambda
#include <array>
#include <memory>
#include <utility>
#include <vector>

__global__ void step(float *__restrict__ to, const float *__restrict__ from, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i] + 1.f;
}
__global__ void one_sided(float *to, const float *__restrict from) { to[threadIdx.x] = from[0]; }
__global__ void both_read(float *__restrict__ a, float *__restrict__ b, float *out) { *out = *a + *b; }
__global__ void interleaved(float *__restrict__ even, const float *__restrict__ odd) {
  even[2 * threadIdx.x] = odd[2 * threadIdx.x + 1];
}
__global__ void optional(float *__restrict__ to, const float *__restrict__ from, bool copy) {
  if (copy) to[0] = from[0];
}
typedef float *__restrict__ Unique;
__global__ void elsewhere(Unique to, const float *from);
void on_host(float *__restrict__ to, const float *__restrict__ from) { to[0] = from[0]; }

void direct(float *a, float *b, void *raw, int n) {
  step<<<1, 32>>>(a, b, n);
  step<<<1, 32>>>((float *)raw, static_cast<const float *>(raw), n); // expect: restrict-aliasing
  step<<<1, 32>>>(&a[0], &*a, n); // expect: restrict-aliasing
  one_sided<<<1, 32>>>(a, a); // expect: restrict-aliasing
  both_read<<<1, 32>>>(a, a, b);
  interleaved<<<1, 32>>>(a, a);
  optional<<<1, 32>>>(a, a, false);
  optional<<<1, 32>>>(a, a, true); // expect: restrict-aliasing
  elsewhere<<<1, 32>>>(a, a); // expect: restrict-aliasing
  on_host(b, b); // expect: restrict-aliasing
}

void slices(float *a, int n, int k) {
  step<<<(n + 31) / 32, 32>>>(a, a + 1, n); // expect: restrict-aliasing
  step<<<(n + 31) / 32, 32>>>(a, a + n / 2, n); // expect: restrict-aliasing
  step<<<8, 128>>>(a, a + 500, 1000); // expect: restrict-aliasing
  step<<<(n + 31) / 32, 32>>>(a + n, a + 2 * n, n);
  step<<<(n + 31) / 32, 32>>>(a, a + k, n);
  step<<<(n + 31) / 32, 32>>>(a, a + 4096, n);
  step<<<1, 32>>>(a, a + 32, 100);
}

static void inner(float *to, const float *from) { step<<<1, 32>>>(to, from, 32); }
static void outer(const float *from, float *to) { inner(to, from); }
static void careful(float *to, const float *from) {
  if (to == from) return;
  inner(to, from);
}

void wrappers(float *a, float *b, bool in_place, int round) {
  outer(a, a); // expect: restrict-aliasing
  outer(a, b);
  careful(a, a);
  inner(in_place ? a : b, a); // expect: restrict-aliasing
  float *result = in_place ? a : b;
  if (result != a) inner(result, a);
  if (!in_place) inner(result, a);
  inner(round % 2 ? a : b, round % 2 ? b : a);
  inner(round % 2 == 0 ? a : b, round % 2 == 1 ? a : b);
  float *pair[2] = {a, b};
  for (int i = 0; i < round; ++i) {
    inner(pair[i & 1], pair[1 - (i & 1)]);
    inner(a, b);
    std::swap(a, b);
  }
}

struct Storage;
class Handle {
  std::shared_ptr<Storage> storage;

public:
  template <class T> T *data_ptr() const;
  template <class T> const T *const_data_ptr() const;
  Handle clone() const;
  int kind() const;
};

#define DISPATCH(kind, ...) [&] { switch (kind) { case 0: { using scalar = float; return __VA_ARGS__(); } default: return; } }()

static void dispatched(Handle to, const Handle &from) {
  DISPATCH(to.kind(), [&] { step<<<1, 32>>>(to.data_ptr<scalar>(), from.const_data_ptr<scalar>(), 32); });
}

void accessors(Handle h, std::vector<float> &v, std::array<float, 4> fixed) {
  dispatched(h, h); // expect: restrict-aliasing
  Handle view = h;
  dispatched(view, h); // expect: restrict-aliasing
  dispatched(h.clone(), h);
  on_host(v.data(), &v[0]); // expect: restrict-aliasing
  std::vector<float> copy = v;
  on_host(copy.data(), v.data());
  auto other = fixed;
  on_host(other.data(), fixed.data());
  auto twice = [](float *to, float *from) { inner(to, from); };
  twice(v.data(), copy.data());
  auto captured = [&] { inner(v.data(), v.data()); }; // expect: restrict-aliasing
  captured();
}

void runtime_launches(float *a, float *b, int n) {
  void *same[] = {&a, &a, &n}, *different[] = {&a, &b, &n};
  cudaLaunchKernel((void *)step, 1, 32, same, 0, nullptr); // expect: restrict-aliasing
  cudaLaunchKernel((void *)step, 1, 32, different, 0, nullptr);
  cudaLaunchCooperativeKernel((void *)step, 1, 32, same); // expect: restrict-aliasing
  cudaLaunchConfig_t config = {};
  cudaLaunchKernelEx(&config, step, a, a, n); // expect: restrict-aliasing
  cudaLaunchKernelEx(&config, step, a, b, n);
}

struct Solver {
  float *now, *next;
  void advance() { inner(next, now); }
  void collapse() {
    next = now;
    advance(); // expect: restrict-aliasing
  }
};

__device__ void total(float *__restrict__ sum, const float *__restrict__ cells, int n) {
  for (int i = 0; i < n; ++i) *sum += cells[i];
}
__global__ void forwards(float *x, float *y) { total(x, y, 4); }
struct Job { float *to, *from; };
__global__ void unpacks(Job job) {
  float *__restrict__ to = job.to;
  const float *__restrict__ from = job.from;
  to[0] = from[0];
}

__global__ void elements(float *cells, int n, int k) {
  total(&cells[k], cells, n); // expect: restrict-aliasing
  total(cells + n, cells, n);
  float *__restrict__ whole = cells;
  { float *__restrict__ derived = whole; derived[0] = 1.f; }
}

void through_kernels(float *a) {
  forwards<<<1, 1>>>(a, a); // expect: restrict-aliasing
  unpacks<<<1, 1>>>({a, a}); // expect: restrict-aliasing
}

template <class Kernel, class... Arguments> void start(Kernel kernel, Arguments &&...arguments) {
  kernel<<<1, 32>>>(std::forward<Arguments>(arguments)...);
}
void through_a_launcher(float *a, float *b) {
  start(step, a, a, 32); // expect: restrict-aliasing
  start(step, a, b, 32);
}

struct Mover {
  float *__restrict__ to;
  const float *__restrict__ from;
  __device__ void run() const { to[1] = from[0] + from[1]; }
};
__global__ void through_members(float *a, float *b) {
  Mover{a, a}.run(); // expect: restrict-aliasing
  Mover{a, b}.run();
}
