__block_size__((64, 1, 1), (2, 1, 1)) __global__ void k(int *p) { p[blockIdx.x * 64 + threadIdx.x] = 0; }
void run(int *p) { k<<<4>>>(p); }
