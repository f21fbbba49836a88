// Runs another program.
#ifndef CUDA_TIDY_COMPILE_PROGRAMS_H
#define CUDA_TIDY_COMPILE_PROGRAMS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace cudatidy {

struct ProgramRun {
  int Status;
  std::string Output, Errors;
};

/// The command starts with the program's path. No shell takes part.
llvm::Expected<ProgramRun> runProgram(llvm::ArrayRef<llvm::StringRef> Command,
                                      llvm::StringRef Input = "");

} // namespace cudatidy

#endif
