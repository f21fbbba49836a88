void h(int n) { dim3 g{n, 1, 1}; }
