// What a worker does: runs Clang on one file.
#ifndef CUDA_TIDY_PARSE_FRONTEND_H
#define CUDA_TIDY_PARSE_FRONTEND_H

#include "compile/Translate.h"
#include "parse/Result.h"

namespace cudatidy {

struct Config;
struct Inquiry;
struct LinkSetup;

/// Ways to parse sooner.
struct Shortcuts {
  /// Only for when no checks but cuda-* run.
  bool SkipLibraryBodies = false;
  /// The result of precompile(), for the headers that the file starts with.
  const Result *Preamble = nullptr;
  /// Holds the precompiled headers, which are no inputs of an analysis.
  std::string CacheFolder;

  bool any() const { return SkipLibraryBodies || Preamble; }
};

/// Each takes a translated command, changes the current folder and frees
/// nothing. WhenParsed may change the links of a file without errors, before
/// any check has seen it.
Result analyse(const CompileCommand &Command, const Config &Settings,
               const Shortcuts &Allowed, llvm::ArrayRef<Repair> Repairs,
               const LinkSetup &Links,
               llvm::function_ref<void(LinkSetup &)> WhenParsed);

/// Fills in Result::Seen.
Result survey(const CompileCommand &Command, const Config &Settings,
              const Inquiry &Asked, const Shortcuts &Allowed,
              llvm::ArrayRef<Repair> Repairs);

/// Writes Headers, as an #include spells them, precompiled to Output. They are
/// usable if the result has no ParseError. For portable ones, see Portable.h.
Result precompile(const CompileCommand &Whole, bool IsPortable,
                  llvm::ArrayRef<std::string> Headers, const Shortcuts &Allowed,
                  llvm::ArrayRef<Repair> Repairs, llvm::StringRef Output);

} // namespace cudatidy

#endif
