// checks: restrict-aliasing
#include <memory>
#include <thrust/device_vector.h>
__global__ void add(float *__restrict__ out, const float *__restrict__ in) { out[threadIdx.x] = in[threadIdx.x] + 1; }

void elements(std::unique_ptr<float[]> &u, thrust::device_vector<float> &v) {
  add<<<1, 32>>>(&u[0], u.get()); // expect: restrict-aliasing
  add<<<1, 32>>>(thrust::raw_pointer_cast(&v[0]), v.data().get()); // expect: restrict-aliasing
  add<<<1, 32>>>(thrust::raw_pointer_cast(&v[32]), v.data().get());
}

void passes(float *in, float *out, int n) {
  for (int i = 0; i < n; ++i) {
    add<<<1, 32>>>(out, in); // expect: restrict-aliasing
    in = out;
  }
}

void first_pass_only(float *in, float *out, int n) {
  for (int i = 0; i < n; ++i) {
    if (i == 0) add<<<1, 32>>>(out, in);
    in = out;
  }
}

void chain(float *in, float **outs, int n) {
  for (int i = 0; i < n; ++i) {
    add<<<1, 32>>>(outs[i], in);
    in = outs[i];
  }
}
