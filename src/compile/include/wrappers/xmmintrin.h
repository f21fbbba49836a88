// This header redeclares built-ins of the host, which cannot be __device__.
#pragma clang force_cuda_host_device end
#include_next <xmmintrin.h>
#pragma clang force_cuda_host_device begin
