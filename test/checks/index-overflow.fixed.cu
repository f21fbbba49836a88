// checks: index-overflow
__global__ void offsets(float *p, int width, int n, size_t size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) p[i] = 0.f;
  p[blockIdx.x * blockDim.x + threadIdx.x] = 0.f;
  p[(size_t)i * width] = 0.f;
  p[blockIdx.y * 16 + threadIdx.y] = 0.f;
  p[static_cast<long long>(i) * width + 1] = 0.f; // expect: index-overflow
  const size_t wide = static_cast<size_t>(blockDim.x) * blockIdx.x + threadIdx.x; // expect: index-overflow
  p[wide] = 0.f;
  const int cell = blockIdx.x * width + threadIdx.x; // expect: index-overflow
  p[cell] = 0.f;
  const int checked = blockIdx.z * n + threadIdx.x;
  if (checked < n) p[checked] = 0.f;
  const int cut = blockIdx.x * size; // expect: index-overflow
  p[cut] = 0.f;
}

__global__ void large_bound(float *p, size_t size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x; // expect: index-overflow
  if (i < size) p[i] = 0.f;
}

__global__ void strides(float *p, int n, size_t size) {
  for (unsigned i = threadIdx.x; i < size; i += blockDim.x * gridDim.x) p[i] = 0.f; // expect: index-overflow
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x * gridDim.x) p[i] = 0.f;
  for (int i = threadIdx.x; i < 4096; i += blockDim.x * gridDim.x) p[i] = 0.f;
  for (int i = threadIdx.x; i < n; i += blockDim.x) p[i] = 0.f;
}

__global__ void small_launch(float *p, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x * gridDim.x) p[i] = 0.f;
}
void run(float *p) { small_launch<<<64, 256>>>(p, 1 << 20); }
