#if defined(__x86_64__)
#include <immintrin.h>
float first(const float *in) { return _mm_cvtss_f32(_mm_loadu_ps(in)); }
#endif
