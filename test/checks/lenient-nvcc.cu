// checks: divergent-barrier
// nvcc compiles all of this, and Clang by itself none of it.

template <class T> struct Step {
  template <bool Twice> static __device__ T of(T value) { return Twice ? 2 * value : value; }
};
template <class T, bool Twice> __device__ T step(T value) { return Step<T>::of<Twice>(value); }

template <int N> struct Scheduler {
  template <bool Grouped> __device__ int index(int a, int b) { return Grouped ? a : b; }
};
template <int N> __device__ int schedule() {
  auto scheduler = Scheduler<N>();
  constexpr bool Grouped = N > 1;
  return scheduler.index<Grouped>(1, 2);
}

// The intrinsic is declared only from sm_100 on.
template <bool Used = false> __device__ float2 square(float2 a) { return __fmul2_rn(a, a); }

struct Sensor { static constexpr float Scale = 4; };
struct Rig { Sensor sensor; };

__global__ void k(float *out, const Rig *rig) {
  const Sensor &sensor = rig->sensor;
  constexpr float inverse = 1 / sensor.Scale;
  *out = step<float, true>(inverse) + schedule<2>();
  if (threadIdx.x < 5)
    __syncthreads(); // expect: divergent-barrier
}
