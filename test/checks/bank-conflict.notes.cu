// checks: bank-conflict
#define KERNEL __global__ void
constexpr int Side = 32;

KERNEL transposes(float *out) {
  __shared__ float plain[Side][Side + 1], padded[32][33], swizzled[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  plain[y][x] = padded[y][x] = swizzled[y][x ^ y] = x;
  __syncthreads();
  out[y * 32 + x] = plain[x][y]; // expect: bank-conflict
  out[y * 32 + x] += padded[x][y] + swizzled[x][x ^ y] + plain[0][y];
}

KERNEL widths(float *out) {
  __shared__ short shorts[32][64 + 2];
  __shared__ double doubles[32][16 + 1];
  __shared__ float4 vectors[64];
  __shared__ float cells[256];
  const int x = threadIdx.x;
  shorts[x][0] = 1; // expect: bank-conflict
  doubles[x][0] = doubles[x / 16][x % 16]; // expect: bank-conflict
  vectors[x] = vectors[2 * x];
  cells[2 * x] = 1;
  cells[8 * x] = 2; // expect: bank-conflict
  // The compiler joins these into one load of 16 bytes.
  for (int i = 0; i < 4; ++i) out[x] += cells[4 * x + i];
}

// Padding would move what the pointer reaches.
KERNEL flattened(float *out) {
  __shared__ float tile[32][32];
  (&tile[0][0])[threadIdx.x + 32] = 1;
  out[threadIdx.x] = tile[threadIdx.x][0]; // expect: bank-conflict
}

// Padding would pass 48 KB.
KERNEL full(float *out) {
  __shared__ float tile[384][32];
  out[threadIdx.x] = tile[threadIdx.x][0]; // expect: bank-conflict
}

KERNEL unknown(float *out, const int *indices, int pitch) {
  extern __shared__ float cells[];
  out[threadIdx.x] = cells[32 * indices[threadIdx.x]] + cells[threadIdx.x * pitch];
}

void run(float *out, const int *indices, int pitch) {
  transposes<<<1, dim3(32, 32)>>>(out);
  widths<<<1, 32>>>(out);
  flattened<<<1, 32>>>(out);
  full<<<1, 32>>>(out);
  unknown<<<1, 32, 8192>>>(out, indices, pitch);
}
