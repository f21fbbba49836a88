#include <cuda.h>
__global__ void k(const __grid_constant__ CUtensorMap map) {}
void run() {
  alignas(32) CUtensorMap map{};
  k<<<1, 1>>>(map);
}
