// checks: restrict-aliasing,restrict-cross-thread
#define UNIQUE __restrict__
template <class T> __global__ void scale(T *to, const T *from, T *__restrict__ log);
template <class T> __global__ void scale(T *to, const T *from, T *__restrict__ log) {
  *log = to[threadIdx.x] = 2 * from[threadIdx.x];
}
void run(float *a, float *log) { scale<<<1, 32>>>(a, a, log); } // expect: restrict-aliasing
