// checks: double-promotion
#define THIRD 0.333
constexpr double Tolerance = 1e-9;

__global__ void plain(float *p, double *wide, bool flag) {
  float x = p[0], y = p[1];
  x = x * 0.3f; // expect: double-promotion
  x = x * 0.5f + y; // expect: double-promotion
  x += flag ? y : 0.0f; // expect: double-promotion
  x *= float(THIRD); // expect: double-promotion
  x = pow(x, 2); // expect: double-promotion
  x = sqrt(x * 2.0); // expect: double-promotion
  // The compiler keeps these in float.
  x = x * 0.5;
  x += 1.0;
  x = 1.0 / (1 + y);
  x = flag ? y : 0.3;
  y = 0.1 * 3.0;
  x = sqrt(x) * 0.3f;
  // These are meant to be double.
  x = x * wide[0] * 0.3;
  x = double(x) * y * 0.3;
  x = x * Tolerance;
  wide[1] = x * 0.3;
  p[0] = x + y;
}

template <class Real> __global__ void generic(Real *p) {
  Real x = p[0];
  x += Real(0.3) * x; // expect: double-promotion
  p[0] = x;
}
template __global__ void generic(float *);
template __global__ void generic(double *);

float on_the_host(float x) { return x * 0.3; }
