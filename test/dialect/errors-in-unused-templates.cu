template <class T> struct Heap { T *cells; };
template <int N> void old_benchmark(int *keys) { Heap<int>(keys, N, N); }
template <class T> struct Unfinished {
  void run(T) { Heap<int>(1, 2, 3); }
  void stop(T) {}
};
void finish() { Unfinished<int>().stop(1); }
