struct Shape { static constexpr int Rows = 4; };
__device__ int first(const Shape &shape, const int *in) {
  int rows[shape.Rows];
  rows[0] = *in;
  return rows[0];
}
