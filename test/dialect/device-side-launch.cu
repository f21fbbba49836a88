__global__ void c() {}
__global__ void k() { c<<<1, 1>>>(); }
