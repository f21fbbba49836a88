#include <cstdint>
__global__ void k(uint64_t *p) {
  __shared__ alignas(16) uint64_t slots[4];
  *p = slots[0];
}
