__global__ void blur(float *__restrict__ out, const float *__restrict__ in,
                     int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i + 1 < count)
    out[i] = (in[i - 1] + in[i] + in[i + 1]) / 3.0f;
}

void blur_in_place(float *signal, int count) {
  // Fault: one buffer is both restrict parameters.
  blur<<<(count + 255) / 256, 256>>>(signal, signal, count);
}

struct Gain {
  // Fault: compilers ignore restrict on a member.
  float *__restrict__ samples;
  float factor;
};

__global__ void amplify(Gain gain) { gain.samples[threadIdx.x] *= gain.factor; }
