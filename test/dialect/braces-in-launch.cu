__global__ void k() {}
void run(unsigned rows) { k<<<{rows, 2}, {16, 16}>>>(); }
