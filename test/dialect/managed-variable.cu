__managed__ int m;
__global__ void k() { m++; }
int h() { return m; }
