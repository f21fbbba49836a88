int h(int a, unsigned b) { return min(a, 3) + max(b, 4u) + (int)clock() + (int)sqrt(2.0); }
