// checks: restrict-local
struct Job { float *from, *to; int n; };

__global__ void movable(Job job) {
  const int i = threadIdx.x;
  const float *__restrict__ from = job.from + i;
  float *__restrict__ to = &job.to[i];
  if (i < job.n) {
    // expect: restrict-local
    // expect: restrict-local
    *to += *from;
  }
}

__global__ void stays(float *cells, float **rows, float *other, int n) {
  for (int k = 0; k < n; ++k) {
    float *__restrict__ row = cells + k; // expect: restrict-local
    row[0] = 1.f;
  }
  if (rows) {
    float *__restrict__ loaded = rows[0]; // expect: restrict-local
    loaded[0] = 1.f;
  }
  if (n) {
    float *__restrict__ renamed = other; // expect: restrict-local
    renamed[0] = 1.f;
  }
  other[0] += 1.f;
}

template <bool Wide> __global__ void unconditional(float *a, float *b, float *c) {
  { float *__restrict__ bare = a; bare[0] = 1.f; }
  if constexpr (Wide) { float *__restrict__ chosen = b; chosen[0] = 1.f; }
  do { float *__restrict__ once = c; once[0] = 1.f; } while (0);
}

void on_host(float *a, bool go) {
  if (go) { float *__restrict__ fine = a; fine[0] = 1.f; }
}
