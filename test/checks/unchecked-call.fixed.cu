// checks: unchecked-call
// option: unchecked-launch.CheckMacro=CHECK
#include <cuda.h>
#include <cstdlib>
#define CHECK(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)

cudaError_t calls(float **p, bool wait) {
  CHECK(cudaMalloc(p, 128)); // expect: unchecked-call
  if (wait) CHECK(cudaDeviceSynchronize()); // expect: unchecked-call
  cuInit(0); // expect: unchecked-call
  CHECK(cudaMemset(*p, 0, 128));
  (void)cudaFree(*p);
  cudaGetLastError();
  if (cudaSetDevice(0)) return cudaErrorInvalidDevice;
  return cudaDeviceReset();
}

struct Owner {
  float *p;
  ~Owner() { cudaFree(p); } // expect: unchecked-call
};
