// checks: const-parameter
struct Particle {
  float position[3];
  __device__ float first() const { return position[0]; }
  __device__ void reset() { position[0] = 0.f; }
};
typedef float *Cells;
#define REAL float
__device__ float peek(const float *p, const float &q) { return *p + q; }
__device__ void poke(float &p) { p = 1.f; }

__global__ void declared_twice(float *out, const float *);
__global__ void declared_twice(float *out, const float *in) { *out = *in; } // expect: const-parameter

__global__ void readers(float *out,
                        const Particle *objects, // expect: const-parameter
                        const float4 *vectors, // expect: const-parameter
                        const float array[], // expect: const-parameter
                        const float matrix[][4], // expect: const-parameter
                        const REAL *__restrict__ passed, // expect: const-parameter
                        const float *derived, // expect: const-parameter
                        const float *advanced, // expect: const-parameter
                        const void *cast, // expect: const-parameter
                        const float *captured, // expect: const-parameter
                        Cells hidden) { // expect: const-parameter
  const Particle copy = objects[1];
  auto *row = derived + 4;
  const float *next = &row[1];
  advanced += 2;
  advanced = advanced + 1;
  auto get = [&](int i) { return captured[i]; };
  *out = copy.first() + objects->position[1] + objects->first() + vectors[0].x + array[0] + matrix[0][1] +
         peek(passed, passed[1]) + __ldg(passed) + *next + *advanced++ + *static_cast<const float *>(cast) +
         get(0) + hidden[0];
}

__global__ void writers(Particle *objects, float4 *vectors, int *counter, float *by_reference, float *derived,
                        float *by_auto, float *in_ptx, float *cast, float *in_lambda, float *unused,
                        volatile int *flag, float **rows, float *typed, float *mutable_local) {
  objects->reset();
  vectors[0].x = *flag + rows[0][0];
  atomicAdd(counter, 1);
  poke(by_reference[0]);
  float *row = derived + 1;
  *row = 1.f;
  auto &element = by_auto[0];
  element = 1.f;
  asm("st.global.f32 [%0], %1;" ::"l"(in_ptx), "f"(1.f));
  ((int *)cast)[0] = 1;
  [=] { in_lambda[0] = 1.f; }();
  decltype(typed) same = row;
  *same = *typed;
  float *reader = mutable_local;
  *reader = *row;
}

__global__ void through_copies(float *out, const float *in) { // expect: const-parameter
  const float *row = in + blockIdx.x * 32;
  const float *cell = &row[threadIdx.x];
  out[threadIdx.x] = *cell;
}

template <class T> __global__ void copy_in_a_template(int *out, const T *in) { // expect: const-parameter
  const int *field = &in[threadIdx.x].x;
  *out = *field;
}
void copy_fields(int *out, int2 *in) { copy_in_a_template<<<1, 32>>>(out, in); }

using Floats = float *;
__global__ void copies_that_stay(float *out, float *chosen, float *other, float *shared, float *named, float *dropped) {
  float *either = *out > 0 ? chosen : other;
  float *first = shared, *second = out;
  Floats alias = named;
  float *copy = dropped;
  *second = *either + *first + *alias + *copy;
#ifdef CLEAR
  *copy = 0;
#endif
}

__global__ void read_in_both_branches(float *out, const float *in) { // expect: const-parameter
#if __CUDA_ARCH__ >= 800
  *out = in[0];
#else
  *out += in[1];
#endif
}

template <class T> __global__ void never_instantiated(T *out, const T *in, T *unclear) { // expect: const-parameter
  out[0] = in[0] + 1;
  touch(unclear[0]);
}

template <bool Clear, class T> __global__ void other_instance_writes(T *cells, T *out) {
  *out = *cells;
  if constexpr (Clear) *cells = 0;
}

template <class T> __global__ void instantiated_by_name(T *out, T *in) { *out = *in; } // expect: const-parameter
template __global__ void instantiated_by_name(int *, int *);

__global__ void in_a_table(float *out, float *in) { *out = *in; }
void (*table[])(float *, float *) = {in_a_table};

__device__ float not_a_kernel(float *in) { return *in; }

void run(float *a) { other_instance_writes<false><<<1, 1>>>(a, a); }

__global__ void c_casts(float4 *out, const float *read, // expect: const-parameter
                        float *kept, float *named) {
  float4 *later = (float4 *)kept;
  *later = ((float4 *)read)[0];
  *out = *reinterpret_cast<float4 *>(named);
}

template <class... T> __device__ void ignore(T &&...) {}
template <class T> __device__ void clear(T &&p) { *p = 0; }
#define MARK_UNUSED(...) ignore(__VA_ARGS__)
__global__ void marked(float *out, float *cleared, float *handed_on,
                       const float *a, // expect: const-parameter
                       const float *b) { // expect: const-parameter
#if __CUDA_ARCH__ >= 800
  ignore(a, b);
  clear(cleared);
  *out = *a + *b + *handed_on;
#else
  MARK_UNUSED(out, a, cleared);
  (void)b;
  clear(handed_on);
#endif
}

__device__ void lies(const float *p) { *const_cast<float *>(p) = 1.f; }
__global__ void cast_away(float *lied_about, float *polled) {
  lies(lied_about);
  while (*(volatile float *)polled == 0.f) {}
}
