// checks: kernel-reference-parameter
struct Small { int n; };
struct Large { int cells[64]; };
__managed__ Small managed;

__global__ void small(int *out, const Small s);
__global__ void small(int *out, const Small s) { *out = s.n; } // expect: kernel-reference-parameter
__global__ void large(int *out, const __grid_constant__ Large l) { *out = l.cells[1]; } // expect: kernel-reference-parameter
__global__ void writes(int &count) { ++count; } // expect: kernel-reference-parameter
__global__ void mixed(int *out, const Small &s) { *out = s.n; } // expect: kernel-reference-parameter
__global__ void always_on_device(Small &s) { ++s.n; }

void run(int *out, Small *given) {
  Small local{}, *allocated;
  int count = 0;
  cudaMallocManaged(&allocated, sizeof(Small));
  small<<<1, 1>>>(out, local);
  large<<<1, 1>>>(out, Large{});
  writes<<<1, 1>>>(count);
  mixed<<<1, 1>>>(out, local);
  mixed<<<1, 1>>>(out, *allocated);
  always_on_device<<<1, 1>>>(managed);
  always_on_device<<<1, 1>>>(*allocated);
  always_on_device<<<1, 1>>>(given[1]);
}
