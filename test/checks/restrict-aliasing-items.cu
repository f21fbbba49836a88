// checks: restrict-aliasing
// flags: -arch=sm_90 --extended-lambda
// Threads that call a helper side by side, each for an item of its own.

__device__ void shift(int *__restrict__ to, const int *__restrict__ from, int i) { to[i] = from[i + 1]; }
__device__ void pairs(int *__restrict__ to, const int *__restrict__ from, int i) { to[2 * i] = from[2 * i + 1]; }

template <class Body> __global__ void forall(Body body) { body(threadIdx.x); }

__global__ void by_thread(int *cells) {
  shift(cells, cells, threadIdx.x); // expect: restrict-aliasing
  pairs(cells, cells, threadIdx.x);
  if (threadIdx.x % 2 == 0)
    shift(cells, cells, threadIdx.x);
}

void run(int *cells) {
  forall<<<1, 64>>>([=] __device__(int i) { shift(cells, cells, i); }); // expect: restrict-aliasing
  forall<<<1, 64>>>([=] __device__(int i) { pairs(cells, cells, i); });
}
