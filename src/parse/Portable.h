// A library's precompiled headers serve any project with the same compiler
// flags. So they are built without the flags that name the project: its include
// folders, and the macros that a build system makes of a target's name.
#ifndef CUDA_TIDY_PARSE_PORTABLE_H
#define CUDA_TIDY_PARSE_PORTABLE_H

#include "compile/Translate.h"
#include "parse/Result.h"

namespace cudatidy {

/// Such as `TORCH_EXTENSION_NAME=ext` or `solver_EXPORTS`.
bool namesTarget(llvm::StringRef Macro);

/// A translated command, split in two.
struct PortableCommand {
  explicit PortableCommand(const CompileCommand &Whole);

  /// Whether the flags that were taken out would change some headers that were
  /// precompiled without them: they name one of those macros, or a folder has a
  /// header that they look for.
  bool changes(const Result &Built,
               llvm::function_ref<bool(llvm::StringRef Path)> Exists) const;

  CompileCommand Rest;
  /// The folders that come first for any #include, and for one with quotes.
  std::vector<std::string> Angled, Quoted;
  std::vector<std::string> Macros;
};

} // namespace cudatidy

#endif
