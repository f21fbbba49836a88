#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>
using namespace nvcuda;
__global__ void widen(float *out, const half *a, const __nv_bfloat16 *b) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, __half2float(a[0] + a[1]) + __bfloat162float(*b));
  wmma::store_matrix_sync(out, sum, 16, wmma::mem_row_major);
}
