template <class T> __device__ T swap_in(T *p, T value) {
  T old = __nv_atomic_load_n(p, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_compare_exchange_n(p, &old, value, false, __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED,
                                 __NV_THREAD_SCOPE_DEVICE);
  return __nv_atomic_fetch_add(p, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
}
__global__ void k(unsigned *o) { o[1] = swap_in(o, 1u); }
