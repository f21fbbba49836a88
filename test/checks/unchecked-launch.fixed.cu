// checks: unchecked-launch
// option: unchecked-launch.CheckMacro=CHECK
#include <cstdlib>
#define CHECK(call) do { if ((call) != cudaSuccess) std::abort(); } while (0)
__global__ void work() {}
void check_last_launch(const char *where);

void only_synchronises() {
  work<<<1, 1>>>(); // expect: unchecked-launch
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

void checks_too_early() {
  CHECK(cudaGetLastError());
  work<<<1, 1>>>(); // expect: unchecked-launch
  CHECK(cudaGetLastError());
}

void never_looks() {
  work<<<1, 1>>>(); // expect: unchecked-launch
  CHECK(cudaGetLastError());
  [[maybe_unused]] cudaError_t status = cudaGetLastError();
}

void one_arm(bool fast) {
  if (fast) {
    work<<<1, 1>>>(); // expect: unchecked-launch
    CHECK(cudaGetLastError());
    return;
  }
  work<<<1, 1>>>();
  CHECK(cudaGetLastError());
}

void unbraced(bool go) {
  if (go) work<<<1, 1>>>(); // expect: unchecked-launch
}

void fine(int n) {
  CHECK(cudaLaunchKernel((void *)work, 1, 1, nullptr, 0, nullptr));
  for (int i = 0; i < n; ++i) [&] { work<<<1, 1>>>(); }();
  check_last_launch("fine");
}
