template <class T> struct Box {
  template <int N> __device__ int get() const { return N; }
  template <int N> __device__ static int make() { return N; }
};
template <class T> __global__ void k(Box<T> *box, int *p) {
  Box<T> own;
  p[0] = own.get<1>() + box->get<2>();
  p[1] = Box<T>::make<3>();
}
void run(Box<int> *box, int *p) { k<<<1, 1>>>(box, p); }
