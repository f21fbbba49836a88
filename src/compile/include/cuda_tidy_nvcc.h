// Makes Clang read a file the way nvcc's front end does. It is included before
// everything else, and is for analysis only: no code is generated from it.
//
// To Clang, a function's execution space is part of its signature and decides
// what it may call. To nvcc it is not. So every function is __host__ __device__
// here, the spaces become annotations, and the toolkit's headers are used as
// they are, in place of Clang's rewrite of them.
#ifndef CUDA_TIDY_NVCC_H
#define CUDA_TIDY_NVCC_H
#pragma clang system_header

// Libraries that see these take paths that rely on overloading by space.
#undef __CUDA__
#undef __NVPTX__
#undef __PTX__

#ifdef __CUDACC_RTC__
#include "cuda_tidy_nvrtc.h"
#else
// Clang declares operator new for each space by itself, so <new> must not
// redeclare it for both. Kernels get the placement forms separately.
#if __has_include(<bits/exception.h>)
#pragma clang force_cuda_host_device begin
#include <bits/exception.h>
#pragma clang force_cuda_host_device end
#endif
#include <new>
#endif
__attribute__((device)) void *operator new(__SIZE_TYPE__, void *) throw();
__attribute__((device)) void *operator new[](__SIZE_TYPE__, void *) throw();
__attribute__((device)) void operator delete(void *, void *) throw();
__attribute__((device)) void operator delete[](void *, void *) throw();

#pragma clang force_cuda_host_device begin

#define __NV_NO_HOST_COMPILER_CHECK 1
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/host_defines.h>

// CUDA 12 defines this as a macro, which breaks libstdc++'s attribute of the
// same name. Clang has it as a keyword.
#undef __noinline__

#undef __host__
#undef __device__
#undef __constant__
#undef __managed__
#undef __shared__
#undef __grid_constant__
#define __host__ __attribute__((annotate("cuda.host")))
#define __device__ __attribute__((annotate("cuda.device")))
#define __constant__ __attribute__((annotate("cuda.constant")))
#define __managed__ __attribute__((annotate("cuda.managed")))
#define __grid_constant__ __attribute__((annotate("cuda.grid_constant")))
// Like __shared__, thread_local implies static and combines with extern.
#if __cplusplus >= 201103L
#define __shared__ __attribute__((annotate("cuda.shared"))) thread_local
#else
#define __shared__ __attribute__((annotate("cuda.shared")))
#endif

// Only the first launch bound says anything about the code.
#undef __launch_bounds__
#if __cplusplus >= 201103L
#define __launch_bounds__(...)                                                 \
  __attribute__((launch_bounds(::__cuda_tidy::first(__VA_ARGS__))))
#else
#define __launch_bounds__(...)
#endif

#undef __cluster_dims__
#define __cluster_dims__(...)                                                  \
  __attribute__((annotate("cuda.cluster_dims", ##__VA_ARGS__)))

// __block_size__((x, y, z)) may have a second triple, for the cluster.
#undef __block_size__
#define __CUDA_TIDY_LIST(...) __VA_ARGS__
#define __CUDA_TIDY_TRIPLES(block, cluster, ...)                               \
  __CUDA_TIDY_LIST block, __CUDA_TIDY_LIST cluster
#define __block_size__(...)                                                    \
  __attribute__((annotate("cuda.block_size",                                   \
                          __CUDA_TIDY_TRIPLES(__VA_ARGS__, (1, 1, 1), ))))

// What the dialect plugin makes of a macro that expands to a #pragma.
#define _Prag_(...) _Pragma(#__VA_ARGS__)

// These only steer code generation.
#undef __device_builtin__
#undef __device_builtin_texture_type__
#undef __device_builtin_surface_type__
#undef __cudart_builtin__
#define __device_builtin__
#define __device_builtin_texture_type__
#define __device_builtin_surface_type__
#define __cudart_builtin__

// What crt/common_functions.h includes. The rest of that header redeclares
// library functions for the device, which they are here already.
#define __COMMON_FUNCTIONS_H__
#ifdef __CUDACC_RTC__
#include <builtin_types.h>
#include <crt/math_functions.h>
#else
#include <assert.h>
#include <cmath>
#include <cstdlib>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <crt/host_config.h>
#include <cuda_runtime_api.h>

// crt/math_functions.h redeclares std::sqrt and its kin without constexpr.
// Those redeclarations go to a namespace that nobody looks in.
namespace __cuda_tidy_std {
using namespace ::std;
}
#if CUDART_VERSION > 13000
// Later toolkits declare this in crt/common_functions.h, and add to std in the
// header that defines the functions, which are already declared.
extern "C" __device__ void __trap(void);
#define __MATH_FUNCTIONS_HPP__
#endif
#define std __cuda_tidy_std
#include <crt/math_functions.h>
#undef std
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#endif

#if __cplusplus >= 201103L
template <class... T> __device__ void __nv_tex_surf_handler(const char *, T...);
#endif

// These headers define intrinsics, which are already declared, in terms of
// nvcc's internal functions.
#define __SM_20_INTRINSICS_HPP__
#define __SM_30_INTRINSICS_HPP__
#define __SM_32_INTRINSICS_HPP__
#define __SM_61_INTRINSICS_HPP__
#define __SM_70_RT_HPP__
#define __SM_80_RT_HPP__
#define __SM_90_RT_HPP__
#define __SM_100_RT_HPP__

// __syncthreads is a device-only built-in of Clang's and cannot be redeclared.
// A function that lookup finds first takes its place.
namespace __cuda_tidy_builtins {
__device__ void __syncthreads();
}
using namespace __cuda_tidy_builtins;
#define __syncthreads __cuda_tidy_unused_syncthreads
#ifdef __CUDACC_RTC__
// NVRTC has the device's part of cuda_runtime.h built in.
#define __CUDA_RUNTIME_H__
#include <crt/device_functions.h>
#include <device_launch_parameters.h>
#include <nv/target>
#include <vector_functions.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#else
#include <cuda_runtime.h>
#endif
#undef __syncthreads

// Clang lowers a <<<>>> launch to this call when it knows of no toolkit.
// A kernel with __block_size__ needs no block.
extern "C" unsigned cudaConfigureCall(dim3 grid, dim3 block = 1,
                                      size_t shared = 0,
                                      cudaStream_t stream = 0);

#if __cplusplus >= 201103L
// Functions that are built into nvcc.
namespace __cuda_tidy {
constexpr int first(int threads, int = 0, int = 0) { return threads; }
template <class T> struct same {
  typedef T type;
};
template <class T> using plain = __remove_reference_t(T);
#if __cplusplus >= 201402L
template <class T> constexpr bool is_closure() {
  const char *name = __PRETTY_FUNCTION__;
  while (*name != '=')
    ++name;
  for (const char *mark = "= (lambda"; *mark; ++mark)
    if (*name++ != *mark)
      return false;
  return true;
}
#else
template <class T> constexpr bool is_closure() { return false; }
#endif
} // namespace __cuda_tidy

#define __nv_is_extended_device_lambda_closure_type(...)                       \
  (::__cuda_tidy::is_closure<__VA_ARGS__>())
#define __nv_is_extended_host_device_lambda_closure_type(...)                  \
  (::__cuda_tidy::is_closure<__VA_ARGS__>())
#define __nv_is_extended_device_lambda_with_preserved_return_type(...)         \
  (::__cuda_tidy::is_closure<__VA_ARGS__>())

// The orders are of an unnamed type, which must not become a template argument.
#define __CUDA_TIDY_ATOMIC(result, name, ...)                                  \
  template <class T> __device__ result __nv_atomic_##name(__VA_ARGS__, ...);
#define __CUDA_TIDY_UPDATE(name)                                               \
  __CUDA_TIDY_ATOMIC(T, fetch_##name, T *,                                     \
                     typename __cuda_tidy::same<T>::type)                      \
  __CUDA_TIDY_ATOMIC(void, name, T *, typename __cuda_tidy::same<T>::type)
__CUDA_TIDY_UPDATE(add)
__CUDA_TIDY_UPDATE(sub)
__CUDA_TIDY_UPDATE(and)
__CUDA_TIDY_UPDATE(or)
__CUDA_TIDY_UPDATE(xor)
__CUDA_TIDY_UPDATE(min)
__CUDA_TIDY_UPDATE(max)
__CUDA_TIDY_ATOMIC(T, load_n, const T *)
__CUDA_TIDY_ATOMIC(void, load, const T *)
__CUDA_TIDY_ATOMIC(void, store_n, T *)
__CUDA_TIDY_ATOMIC(void, store, T *)
__CUDA_TIDY_ATOMIC(T, exchange_n, T *)
__CUDA_TIDY_ATOMIC(void, exchange, T *)
__CUDA_TIDY_ATOMIC(bool, compare_exchange_n, T *)
__CUDA_TIDY_ATOMIC(bool, compare_exchange, T *)
#undef __CUDA_TIDY_UPDATE
#undef __CUDA_TIDY_ATOMIC
__device__ void __nv_atomic_thread_fence(int order, int scope = 0);
#endif

// Without the plugin, nothing keeps Clang from reading PTX as the host's
// assembly, so it is dropped.
#ifndef __CUDA_TIDY_DIALECT__
#define asm(...)
#define __asm__(...)
#define volatile(...) ("")
#define __volatile__(...) ("")
#endif

#endif
