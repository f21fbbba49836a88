// The input is a cache entry without its checksum, which no mutation would hit.
#include "parse/Result.h"
#include "llvm/Support/EndianStream.h"
#include <cstdlib>

using namespace cudatidy;

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  std::string Entry(Data, Size);
  llvm::raw_string_ostream OS(Entry);
  llvm::support::endian::write(OS, hashBytes(Entry), llvm::endianness::little);
  const std::optional<Result> Read = deserialize(Entry, "/project");
  if (Read && !deserialize(serialize(*Read)))
    std::abort();
  return 0;
}
