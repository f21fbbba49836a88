// What a worker does: runs Clang on one file.
#ifndef CUDA_TIDY_PARSE_FRONTEND_H
#define CUDA_TIDY_PARSE_FRONTEND_H

#include "compile/Translate.h"
#include "parse/Result.h"

namespace cudatidy {

struct Config;

/// Ways to parse sooner, for when only cuda-* checks run.
struct Shortcuts {
  bool SkipLibraryBodies = false;
  /// The result of precompile(), for the headers that the file starts with.
  const Result *Preamble = nullptr;
  /// Holds the precompiled headers, which are no inputs of an analysis.
  std::string CacheFolder;
};

/// Both take a translated command, change the current folder and free nothing.
Result analyse(const CompileCommand &Command, const Config &Settings,
               const Shortcuts &Allowed);

/// Writes Headers, as an #include spells them, precompiled to Output. They are
/// usable if the result has no ParseError.
Result precompile(const CompileCommand &Command,
                  llvm::ArrayRef<std::string> Headers, const Shortcuts &Allowed,
                  llvm::StringRef Output);

} // namespace cudatidy

#endif
