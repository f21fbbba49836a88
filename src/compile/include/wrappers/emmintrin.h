// This header redeclares built-ins of the host, which cannot be __device__.
#ifdef __CUDA_TIDY_HOST_ONLY
#include_next <emmintrin.h>
#else
#include <mm_malloc.h>
#define __CUDA_TIDY_HOST_ONLY
#pragma clang force_cuda_host_device end
#include_next <emmintrin.h>
#pragma clang force_cuda_host_device begin
#undef __CUDA_TIDY_HOST_ONLY
#endif
