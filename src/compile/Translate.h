// Turns the command that builds a CUDA file into one with which Clang parses
// it.
#ifndef CUDA_TIDY_COMPILE_TRANSLATE_H
#define CUDA_TIDY_COMPILE_TRANSLATE_H

#include "clang/Tooling/CompilationDatabase.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace cudatidy {

using clang::tooling::CompileCommand;

/// One of the compiler's passes over a file.
struct Pass {
  enum Kind : uint8_t { HighestDevice, Device, Host };
  Kind Which = HighestDevice;
  /// For Device: the architecture without its prefix, such as "90a".
  std::string Arch;
};

struct TranslateOptions {
  /// The toolkit to use. When empty, it is searched for.
  std::string CudaPath;
  /// Clang's resource directory. When empty, it is searched for.
  std::string ResourceDir;
  Pass ThePass;
};

/// Whether the name ends in .cu or .cuh, in either case.
bool hasCudaExtension(llvm::StringRef File);

/// Whether the command compiles its file as CUDA, with nvcc or with Clang.
bool isCudaCommand(const CompileCommand &Command);

/// Returns a Clang command, with absolute paths, for an nvcc or Clang one whose
/// options files are not expanded yet. Translating twice changes nothing. The
/// error names the cause and the cure. Safe to call from several threads.
llvm::Expected<CompileCommand> translate(const CompileCommand &Command,
                                         const TranslateOptions &Options = {});

/// The passes that the command makes, the highest architecture first.
llvm::Expected<std::vector<Pass>>
passesOf(const CompileCommand &Command, const TranslateOptions &Options = {});

/// The command of the CUDA entry whose path is most like File, which is
/// absolute, changed to compile File. It is defaultCommand(File) when there is
/// no CUDA entry. The result is not translated yet.
CompileCommand borrowCommand(llvm::StringRef File,
                             llvm::ArrayRef<CompileCommand> Entries);

/// An nvcc command for a file that no database knows. Not translated yet.
CompileCommand defaultCommand(llvm::StringRef File);

} // namespace cudatidy

#endif
