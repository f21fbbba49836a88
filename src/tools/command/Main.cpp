#include "compile/Files.h"
#include "tools/command/Commands.h"
#include "tools/command/Conclusion.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"
#include <csignal>
#include <new>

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
  if (!Wanted->StdinName.empty()) {
    const auto Input = MemoryBuffer::getSTDIN();
    if (!Input)
      return createFileError("standard input", Input.getError());
    substituteFile(Wanted->StdinName, (*Input)->getBuffer());
  }
  if (Wanted->ListChecks)
    return Ending(listChecks(*Wanted));
  if (Wanted->DumpConfig)
    return Ending(dumpConfig(*Wanted));
  if (!Wanted->Configuration.Dumped.empty() ||
      Wanted->Configuration.ExplainsCosts)
    return Ending(printAnalysis(*Wanted));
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

[[noreturn]] static void runOutOfMemory() {
  errs() << "cuda-tidy: error: out of memory; raise this process's limit, or "
            "use a smaller database\n";
  std::_Exit(CouldNotAnalyse);
}

int main(int Count, const char **Args) {
  // A limit on the size of files is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler(runOutOfMemory);
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { runOutOfMemory(); });
  Expected<ExitCode> Code = dispatch(ArrayRef(Args, Count));
  outs().flush();
  if (Code && outs().has_error())
    Code = createFileError("standard output", outs().error());
  outs().clear_error();
  const ExitCode Status = Code ? *Code : CouldNotAnalyse;
  handleAllErrors(Code.takeError(), [](const ErrorInfoBase &Each) {
    say("error", Each.message());
  });
  errs()
      .clear_error(); // With no room for messages, the status is all there is.
  return Status;
}
