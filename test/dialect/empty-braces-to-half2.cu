#include <cuda_fp16.h>
__global__ void k(__half2 *p) { *p = {}; }
