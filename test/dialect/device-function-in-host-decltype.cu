__device__ int d(int);
void h() {
  decltype(d(1)) x = 0;
  (void)x;
}
