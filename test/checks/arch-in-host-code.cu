// checks: arch-in-host-code
// flags: -arch=sm_90 --extended-lambda
template <class Body> __global__ void each(Body body) { body(); }

int tile_size() {
#ifndef __CUDA_ARCH__
  const int hidden_from_the_device = 1;
#endif
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  each<<<1, 1>>>([] __device__() {
#if __CUDA_ARCH__ >= 800
    __nanosleep(1);
#endif
  });
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800 // expect: arch-in-host-code
  return 128;
#else
  return 64;
#endif
}

__host__ __device__ int either() {
#if __CUDA_ARCH__ >= 800
  return 1;
#endif
  return 0;
}

#if __CUDA_ARCH__ >= 600 // expect: arch-in-host-code
using Sum = double;
#else
using Sum = float;
#endif

struct Changes {
#ifdef __CUDA_ARCH__ // expect: arch-in-host-code
  int lane;
#endif
  int count;
};

struct Stays {
#ifdef __CUDA_ARCH__
  static constexpr int Side = 1;
  __device__ int lane() const { return 0; }
#endif
  __host__ __device__ int size() const {
#if __CUDA_ARCH__ >= 800
    int twice = 2 * count;
    return twice;
#endif
    return count;
  }
  int count;
};

__global__ void
#if __CUDA_ARCH__ >= 800
__launch_bounds__(256)
#endif
takes(Sum *sums, const Changes *changes, Stays stays) {}

__global__ void signature(int n
#if __CUDA_ARCH__ >= 900 // expect: arch-in-host-code
                          , int clusters
#endif
) {}
