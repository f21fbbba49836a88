// The input is options files with form feeds between them. The command names
// the first, and a file's name is its index.
#include "compile/NvccOptions.h"
#include "support/Errors.h"

using namespace cudatidy;
using namespace llvm;

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  SmallVector<StringRef> Files;
  StringRef(Data, Size).split(Files, '\f');
  const auto Read = [&](StringRef Name) -> Expected<std::string> {
    size_t Index = 0;
    if (Name.getAsInteger(10, Index) || Index >= Files.size())
      return failure("no such file");
    return Files[Index].str();
  };
  if (const auto Args = expectedToOptional(expandOptionsFiles({"@0"}, Read)))
    consumeError(parseNvccOptions(*Args).takeError());
  return 0;
}
