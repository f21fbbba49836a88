// Turns the command that builds a CUDA file into one with which Clang parses
// it.
#ifndef CUDA_TIDY_COMPILE_TRANSLATE_H
#define CUDA_TIDY_COMPILE_TRANSLATE_H

#include "compile/Command.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace cudatidy {

/// One of the compiler's passes over a file.
struct Pass {
  enum Kind : uint8_t { HighestDevice, Device, Host };
  Kind Which = HighestDevice;
  /// For Device: the architecture without its prefix, such as "90a".
  std::string Arch;
};

/// "the host" or "sm_90".
inline std::string nameOf(const Pass &Which) {
  return Which.Which == Pass::Host ? "the host" : "sm_" + Which.Arch;
}

struct TranslateOptions {
  /// The toolkit to use. When empty, it is searched for.
  std::string CudaPath;
  /// Clang's resource directory. When empty, it is searched for.
  std::string ResourceDir;
  Pass ThePass;
};

/// Returns a Clang command, with absolute paths, for an nvcc or Clang one whose
/// options files are not expanded yet. Translating twice changes nothing. The
/// error names the cause and the cure. Safe to call from several threads.
llvm::Expected<CompileCommand> translate(const CompileCommand &Command,
                                         const TranslateOptions &Options = {});

/// The same for a command that compiles C or C++, with any compiler. Only the
/// flags that bear on parsing are kept.
llvm::Expected<CompileCommand>
translateHost(const CompileCommand &Command,
              const TranslateOptions &Options = {});

/// What makes a translated command read its file as NVRTC does, which has no
/// host headers.
inline constexpr const char *NvrtcFlags[] = {"-D__CUDACC_RTC__",
                                             "-nostdlibinc"};

/// The toolkit or nvcc that the command names, if that is not on this machine
/// and another one serves. Else empty.
std::string absentToolkit(const CompileCommand &Command,
                          const TranslateOptions &Options = {});

/// The passes that the command makes, the highest architecture first.
llvm::Expected<std::vector<Pass>>
passesOf(const CompileCommand &Command, const TranslateOptions &Options = {});

/// The command of the CUDA entry whose path is most like File, which is
/// absolute, changed to compile File. It is defaultCommand(File) when there is
/// no CUDA entry. The result is not translated yet.
CompileCommand borrowCommand(llvm::StringRef File,
                             llvm::ArrayRef<CompileCommand> Entries);

inline constexpr const char *DefaultStandard = "-std=c++17";

/// An nvcc command for a file that no database knows. Not translated yet.
CompileCommand defaultCommand(llvm::StringRef File);

/// The same with the flags of a compile_flags.txt, one on each line.
llvm::Expected<CompileCommand> commandFromFlagsFile(llvm::StringRef File,
                                                    llvm::StringRef FlagsFile);

} // namespace cudatidy

#endif
