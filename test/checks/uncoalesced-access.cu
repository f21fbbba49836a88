// checks: uncoalesced-access
struct Particle { float x, y, z, mass; };
__constant__ float weights[1024];

__global__ void product(float *c, const float *a, const float *b, int n) {
  const int row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 32 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k)
    sum += a[row * n + k] // expect: uncoalesced-access
           * b[k * n + column];
  c[row * n + column] = sum; // expect: uncoalesced-access
}

__global__ void objects(const Particle *whole, const Particle *part, float *out) {
  const int i = threadIdx.x;
  out[i] = whole[i].x + whole[i].y + whole[i].z;
  out[i] += part[i].mass; // expect: uncoalesced-access
}

__global__ void others(const float *in, const int *indices, float *out, int stride) {
  const int i = threadIdx.x;
  for (int j = 0; j < 4; ++j) out[4 * i + j] = in[2 * i] + in[0] + weights[32 * i];
  out[i] = in[indices[i]] + in[i * stride];
  if (i < 2) out[1024 * i] = 0;
}

void run(float *p, const int *indices, const Particle *particles, int n) {
  product<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(p, p + n * n, p + 2 * n * n, n);
  objects<<<1, 32>>>(particles, particles + 32, p);
  others<<<1, 32>>>(p, indices, p + 4096, n);
}
