#include "tools/command/Commands.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>

using namespace cudatidy;
using namespace llvm;

static Expected<ExitCode> dispatch(ArrayRef<const char *> Args) {
  Expected<Options> Wanted = parseOptions(Args);
  if (!Wanted)
    return Wanted.takeError();
  const auto Ending = [](Error Failed) -> Expected<ExitCode> {
    if (Failed)
      return Failed;
    return Clean;
  };
  if (Wanted->ListChecks)
    return Ending(listChecks(*Wanted));
  if (!Wanted->Explain.empty())
    return Ending(explain(Wanted->Explain));
  if (Wanted->PrintPluginPath)
    return Ending(printPluginPath());
  if (Wanted->Init)
    return Ending(initProject());
  if (!Wanted->ExportCommands.empty())
    return Ending(exportCommands(*Wanted));
  return lint(*Wanted);
}

int main(int Count, const char **Args) {
  // A limit on the size of files is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  Expected<ExitCode> Code = dispatch(ArrayRef(Args, Count));
  outs().flush();
  if (Code && outs().has_error())
    Code = createFileError("standard output", outs().error());
  outs().clear_error();
  if (Code)
    return *Code;
  errs() << "cuda-tidy: error: " << toString(Code.takeError()) << "\n";
  return CouldNotAnalyse;
}
