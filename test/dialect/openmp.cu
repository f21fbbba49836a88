#include <omp.h>
void h(int *o) {
#pragma omp parallel for
  for (int i = 0; i < 8; i++)
    o[i] = omp_get_thread_num();
}
