// Reads an nvcc command line.
#ifndef CUDA_TIDY_COMPILE_NVCCOPTIONS_H
#define CUDA_TIDY_COMPILE_NVCCOPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace cudatidy {

/// What a command says about how its file is parsed. Paths are as written.
/// Lists are in the order in which nvcc hands them to the preprocessor.
struct NvccOptions {
  /// Such as "-DA=1" and "-UB", in order.
  std::vector<std::string> Macros;
  std::vector<std::string> Includes;
  std::vector<std::string> SystemIncludes;
  /// Other flags that take a path, such as {"-include", "a.h"}.
  std::vector<std::pair<std::string, std::string>> PathFlags;
  /// Flags that Clang takes as they are.
  std::vector<std::string> LanguageFlags;
  /// Such as "80", "90a" and "native".
  std::vector<std::string> Architectures;
  std::string Standard;
  std::string Language;
  std::string HostCompiler;
  std::string CudaPath;
  bool Relocatable = false;
};

using FileReader =
    llvm::function_ref<llvm::Expected<std::string>(llvm::StringRef Path)>;

inline constexpr unsigned MaxOptionsFileDepth = 15;
inline constexpr unsigned MaxOptionsFiles = 1000;
inline constexpr size_t MaxOptionsBytes = size_t{16} << 20;

/// Replaces each --options-file and @file by the arguments in the file.
llvm::Expected<std::vector<std::string>>
expandOptionsFiles(llvm::ArrayRef<std::string> Args, FileReader Read);

/// Reads the arguments that follow the compiler's name. It knows Clang's
/// spellings too. Any other flag is taken to be the host compiler's.
llvm::Expected<NvccOptions> parseNvccOptions(llvm::ArrayRef<std::string> Args);

/// The language, architectures and toolkit of a Clang command, whose other
/// flags need no reading.
llvm::Expected<NvccOptions> parseClangOptions(llvm::ArrayRef<std::string> Args);

/// The arguments in NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS. Quotes hold words
/// together, and stay.
std::vector<std::string> splitEnvironmentFlags(llvm::StringRef Flags);

/// A C++ compiler's argument as nvcc needs it: `-DA=1,2` becomes `-DA=1\,2`.
std::string quoteForNvcc(llvm::StringRef Arg);

} // namespace cudatidy

#endif
