template <class T> struct Owner { __device__ ~Owner() {} };
template <class T> __global__ void k(Owner<T> *p) { p->template ~Owner<T>(); }
void run(Owner<int> *p) { k<<<1, 1>>>(p); }
