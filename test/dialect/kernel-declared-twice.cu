static __global__ void clear(int *out);
void start(int *out) { clear<<<1, 1>>>(out); }
static __global__ void clear(int *out) { *out = 0; }
