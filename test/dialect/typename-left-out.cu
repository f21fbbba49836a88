struct Plain { using Word = int; };
template <class T> __device__ int bytes() { return sizeof(T); }
template <class Traits> __global__ void k(int *p) { *p = Traits::Word() + bytes<Traits::Word>(); }
void run(int *p) { k<Plain><<<1, 1>>>(p); }
