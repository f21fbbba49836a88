// checks: divergent-barrier
// nvcc compiles all of this, and Clang by itself none of it.

template <class T> struct Step {
  template <bool Twice> static __device__ T of(T value) { return Twice ? 2 * value : value; }
};
template <class T, bool Twice> __device__ T step(T value) { return Step<T>::of<Twice>(value); }

struct Sensor { static constexpr float Scale = 4; };
struct Rig { Sensor sensor; };

__global__ void k(float *out, const Rig *rig) {
  const Sensor &sensor = rig->sensor;
  constexpr float inverse = 1 / sensor.Scale;
  *out = step<float, true>(inverse);
  if (threadIdx.x < 5)
    __syncthreads(); // expect: divergent-barrier
}
