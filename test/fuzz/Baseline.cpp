#include "report/Baseline.h"

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  llvm::consumeError(
      cudatidy::Baseline::parse({Data, Size}, "/project").takeError());
  return 0;
}
