#include "compile/Dialect.h"
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  const std::string Source(Data, Size);
  // Findings and fixes rest on every offset staying the same.
  if (cudatidy::respell(Source).value_or(Source).size() != Size)
    std::abort();
  return 0;
}
