template <class T> struct Box {
  template <int N> __device__ int get(int i) const { return N + i; }
  template <int N> __device__ static int make(int i) { return N + i; }
};
template <class T> __global__ void k(Box<T> *box, int *p) {
  Box<T> own;
  p[0] = own.get<1>(0) + box->get<2>(0);
  p[1] = Box<T>::make<3>(0);
}
void run(Box<int> *box, int *p) { k<<<1, 1>>>(box, p); }

struct Equal {
  template <bool Exact> __device__ bool operator()(int a, int b) const { return a == b; }
};
template <class Test> __global__ void compare(Test same, int *p) { *p = same.operator()<true>(p[1], p[2]); }
void start(int *p) { compare<<<1, 1>>>(Equal(), p); }
