// checks: size-mismatch
#include <typeinfo>
#include <vector>
constexpr int Cells = 1024;

void counts(int n, const std::vector<float> &host, size_t bytes, char *text) {
  float *a, *b, *c;
  char *letters;
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc((void **)&b, n * sizeof(float)); // expect: size-mismatch
  cudaMalloc(&c, bytes);
  cudaMalloc(&letters, n);
  cudaMemset(a, 0, n * sizeof(float)); // expect: size-mismatch
  cudaMemset(c, 0, 4 * n);
  cudaMemcpy(c, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice); // expect: size-mismatch
  cudaMemcpy(c, text, n, cudaMemcpyHostToDevice);
}

void constants(float *host) {
  float *a, *b;
  cudaMalloc(&a, Cells * sizeof *a);
  cudaMalloc(&b, 1024);
  cudaMemcpy(a, host, Cells * sizeof(float), cudaMemcpyHostToDevice); // expect: size-mismatch
  cudaMemcpy(a, b, 1024, cudaMemcpyDeviceToDevice);
}

void types(int n) {
  float *a, **table;
  double *b;
  float2 *pairs;
  cudaMalloc(&a, n * sizeof(a)); // expect: size-mismatch
  cudaMalloc(&table, n * sizeof(a));
  const size_t bytes = n * sizeof(float); // expect: size-mismatch
  cudaMalloc(&b, bytes);
  cudaMalloc(&pairs, 2 * n * sizeof(float));
  int *words;
  cudaMalloc(&words, n * sizeof(float));
}

void room(int n, int m, const float *host) {
  float *a, few[4];
  cudaMalloc(&a, n * sizeof(float));
  cudaMemcpy(a, host, m * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(a + 1, host, (n - 1) * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(a + 1, host, n * sizeof(float), cudaMemcpyHostToDevice); // expect: size-mismatch
  cudaMemset(a, 0, 2 * n * sizeof(float)); // expect: size-mismatch
  cudaMemcpy(few, a, 5 * sizeof(float), cudaMemcpyDeviceToHost); // expect: size-mismatch
}

template <class T> void by_type(const void *host) {
  T *a;
  cudaMalloc(&a, 4 * sizeof(T));
  if (typeid(T) == typeid(double)) cudaMemcpy(a, host, 32, cudaMemcpyHostToDevice);
}
template void by_type<float>(const void *);

// Words that hold wider numbers are counted in those.
void raw_storage(int n, const void *seeds, const unsigned *given) {
  unsigned *words;
  cudaMalloc(&words, n * sizeof(long long));
  cudaMemcpy(words, seeds, n * sizeof(long long), cudaMemcpyHostToDevice);
  cudaMemcpy(words, given, n * sizeof(long long), cudaMemcpyHostToDevice); // expect: size-mismatch
}

void wider_than_allocated(int n, const void *seeds) {
  unsigned *words;
  cudaMalloc(&words, n * sizeof(unsigned));
  cudaMemcpy(words, seeds, n * sizeof(long long), cudaMemcpyHostToDevice); // expect: size-mismatch
}
