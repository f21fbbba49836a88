// checks: divergent-barrier,shared-race,divergent-warp-sync
// Faults that need inputs which no cheap scenario has, and their twins that no input reaches.

__global__ void odd_sizes(int *out, int rows, int columns) {
  __shared__ int cells[128];
  cells[threadIdx.x] = out[threadIdx.x];
  if (rows % 37 == 11 && (rows ^ columns) == 0x155 && columns % 5 == 3)
    out[threadIdx.x] = cells[127 - threadIdx.x]; // expect: shared-race
}

__global__ void contradictory_sizes(int *out, int rows, int columns) {
  __shared__ int cells[128];
  cells[threadIdx.x] = out[threadIdx.x];
  if (rows % 4 == 1 && (rows ^ columns) == 0x155 && columns % 2 == 1)
    out[threadIdx.x] = cells[127 - threadIdx.x];
}

// Neither the first thread nor the last can be the odd one out.
__global__ void middle_thread(int *out, int key) {
  if ((threadIdx.x ^ key) != 0x4c0 || threadIdx.x % 16 != 7)
    __syncthreads(); // expect: divergent-barrier
  *out = key;
}

__global__ void whole_blocks(int *out, int n) {
  if (blockIdx.x * 128 + threadIdx.x < n)
    __syncthreads();
  *out = n;
}

__global__ void rare_launch(int *out) {
  if (threadIdx.x < 64)
    __syncthreads(); // expect: divergent-barrier
  *out = 0;
}

__global__ void sentinel(int *out) {
  if (threadIdx.x < 64)
    __syncthreads(); // expect: divergent-barrier
  *out = 0;
}

__global__ void block_of_a_product(int *out) {
  if (threadIdx.x < 64)
    __syncthreads(); // expect: divergent-barrier
  *out = 0;
}

__global__ void never_launched(int *out) {
  if (threadIdx.x < 64)
    __syncthreads();
  *out = 0;
}

void run(int *out, int a, int b, int c) {
  odd_sizes<<<1, 128>>>(out, a, b);
  contradictory_sizes<<<1, 128>>>(out, a, b);
  middle_thread<<<1, 128>>>(out, a);
  if ((a & 0x7f) == 0)
    whole_blocks<<<(a + 127) / 128, 128>>>(out, a);
  if (a % 101 == 17 && (a ^ b) == 0x2a5 && b % 7 == 2)
    rare_launch<<<1, 128>>>(out);
  if (b == -1)
    sentinel<<<1, 128>>>(out);
  if (a * b * c == 200)
    block_of_a_product<<<1, 200>>>(out);
  if (a % 6 == 1 && a % 4 == 2)
    never_launched<<<1, 128>>>(out);
}
