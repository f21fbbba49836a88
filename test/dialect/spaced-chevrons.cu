__global__ void k(int *o) { *o = 1; }
void h(int *o) { k<< <1, 1>> >(o); }
