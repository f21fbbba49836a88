// checks: async-hazard
#include <cstring>
#include <vector>
#include <cstdlib>
#define CHECK(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
__global__ void fill(float *p) { p[threadIdx.x] = 1; }
__global__ void copy(float *to, const float *from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void fill_from(float *p, int first) { p[first + threadIdx.x] = 1; }
void elsewhere();

static float *pinned(size_t count) {
  float *p;
  CHECK(cudaMallocHost(&p, count * sizeof(float)));
  return p;
}

float reads(const float *device, cudaStream_t stream, cudaEvent_t done, int n) {
  float *a = pinned(n), *b = pinned(n), *c = pinned(n), *d = pinned(n), sum = 0;
  CHECK(cudaMemcpyAsync(a, device, 4 * n, cudaMemcpyDeviceToHost, stream));
  for (int i = 0; i < n; ++i) sum += a[i]; // expect: async-hazard
  cudaMemcpyAsync(b, device, 4, cudaMemcpyDeviceToHost, stream);
  cudaEventRecord(done, stream);
  cudaMemcpyAsync(c, device, 4, cudaMemcpyDeviceToHost, stream);
  cudaEventSynchronize(done);
  sum += *b;
  sum += c[1];
  sum += *c; // expect: async-hazard
  cudaMemcpyAsync(d, device, 4, cudaMemcpyDeviceToHost, stream);
  elsewhere();
  return sum + *d;
}

void sources(float *device, const float *batches, cudaStream_t stream, int n) {
  float *one = pinned(32), *many = pinned(32 * n), *waited = pinned(32);
  for (int i = 0; i < n; ++i) {
    std::memcpy(one, batches + 32 * i, 128); // expect: async-hazard
    cudaMemcpyAsync(device + 32 * i, one, 128, cudaMemcpyHostToDevice, stream);
  }
  for (int i = 0; i < n; ++i) {
    many[32 * i] = one[0];
    cudaMemcpyAsync(device + 32 * i, many + 32 * i, 128, cudaMemcpyHostToDevice, stream);
  }
  for (int i = 0; i < n; ++i) {
    waited[0] = i;
    cudaMemcpyAsync(device, waited, 128, cudaMemcpyHostToDevice, stream);
    cudaStreamSynchronize(stream);
  }
  std::vector<float> pageable(32);
  cudaMemcpyAsync(device, pageable.data(), 128, cudaMemcpyHostToDevice, stream);
  pageable[0] = 1;
  cudaMemcpyAsync(device, waited, 128, cudaMemcpyHostToDevice, stream);
  cudaFreeHost(waited); // expect: async-hazard
}

__managed__ float total;
__global__ void sum() { total = 1; }

float managed(bool on_gpu) {
  float *a, *b, host;
  cudaMallocManaged(&a, 128);
  cudaMallocManaged(&b, 128);
  copy<<<1, 32>>>(a, b);
  host = b[0];
  b[0] = 2; // expect: async-hazard
  sum<<<1, 1>>>();
  host += total; // expect: async-hazard
  fill<<<1, 32>>>(a);
  cudaMemcpy(&host, b, 4, cudaMemcpyDefault);
  host += a[0];
  if (on_gpu) fill<<<1, 32>>>(a);
  if (!on_gpu) a[0] = 1;
  return host;
}

void streams(float *a, float *b, float *c, float *d, float *out) {
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreate(&done);
  fill<<<1, 32, 0, first>>>(a);
  cudaEventRecord(done, first);
  fill<<<1, 32, 0, first>>>(b);
  cudaStreamWaitEvent(second, done);
  copy<<<1, 32, 0, second>>>(out, a);
  copy<<<1, 32, 0, second>>>(out, b); // expect: async-hazard
  fill<<<1, 32, 0, first>>>(c);
  fill<<<1, 32, 0, second>>>(c + 32);
  fill_from<<<1, 32, 0, first>>>(d, 0);
  fill_from<<<1, 32, 0, second>>>(d, 32);
}

void wrong_stream_is_waited_for(float *device) {
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  float *host = pinned(1);
  cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, first);
  cudaStreamSynchronize(second);
  *host += 1; // expect: async-hazard
}
