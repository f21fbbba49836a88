struct Layer {
  float *out, *in;
  int size;
  void run();
};
__device__ int total(int mine, bool waits);
__global__ void halves(float *io);
void start(float *io, int threads);

__device__ int twice(int mine) { return 2 * total(mine, true); }
void apply(float *out, float *in) { Layer{out, in + 4, 64}.run(); }
void app(float *io, bool large) {
  halves<<<2, 64>>>(io);
  start(io, large ? 256 : 128);
}

float *copy(const float *host, int n);
void fresh() { start(copy(new float[256], 256), 256); }
