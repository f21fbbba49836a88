#include "compile/Programs.h"
#include "compile/Files.h"
#include "support/Errors.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudatidy {

Expected<ProgramRun> runProgram(ArrayRef<StringRef> Command, StringRef Input) {
  std::array<SmallString<128>, 3> Streams;
  std::array<FileRemover, 3> Removers;
  for (auto [Stream, Remover] : zip(Streams, Removers)) {
    if (const std::error_code Failed =
            sys::fs::createTemporaryFile("cuda-tidy", "", Stream))
      return failure("cannot make a temporary file: " + Failed.message() +
                     "; set TMPDIR to a writable folder");
    Remover.setFile(Stream);
  }
  if (Error Failed = writeFile(Streams[0], Input))
    return Failed;
  ProgramRun Run{sys::ExecuteAndWait(
                     Command.front(), Command, std::nullopt,
                     {Streams[0].str(), Streams[1].str(), Streams[2].str()}),
                 "", ""};
  if (Error Failed = joinErrors(readBytes(Streams[1]).moveInto(Run.Output),
                                readBytes(Streams[2]).moveInto(Run.Errors)))
    return Failed;
  return Run;
}

} // namespace cudatidy
