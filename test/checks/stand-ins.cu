// checks: shared-race
// Kernel templates that nothing instantiates.

template <class T> __device__ T at(const T *cells, int i) { return [&] { return cells[i]; }(); } // expect: shared-race

template <class T, int Size = 64> __global__ void mirror(T *data) {
  __shared__ T cells[Size];
  cells[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = at(cells, Size - 1 - threadIdx.x);
}

template <class T> __global__ void mirror_ordered(T *data) {
  __shared__ T cells[64];
  cells[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = cells[63 - threadIdx.x];
}

template <class T> __global__ void only_reals(T *data) {
  static_assert(T(0.5) != 0);
  __shared__ T cells[64];
  cells[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = cells[63 - threadIdx.x]; // expect: shared-race
}

// No number has a sync(), which may well be a barrier.
template <class Group> __global__ void no_type_fits(int *data, Group group) {
  __shared__ int cells[64];
  cells[threadIdx.x] = data[threadIdx.x];
  group.sync();
  data[threadIdx.x] = cells[63 - threadIdx.x];
}

// Its launch, with one thread, is in a template too.
template <class T> __global__ void alone(T *data) {
  __shared__ T cells[64];
  cells[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = cells[0];
}
template <class T> void run(T *data) { alone<<<1, 1>>>(data); }
