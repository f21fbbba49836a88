// Follows #include lines through the project without running the preprocessor.
#ifndef CUDA_TIDY_PROJECT_INCLUDES_H
#define CUDA_TIDY_PROJECT_INCLUDES_H

#include "compile/Translate.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace cudatidy {

/// The files that a command may read, on either side of any #if.
struct Reach {
  /// With links resolved, the main file too.
  llvm::StringSet<> Files;
  /// The last part of each name that was not found in the project.
  llvm::StringSet<> Unresolved;
  /// Whether there is an `#include MACRO`, which can name anything.
  bool HasComputedInclude = false;
  bool IncludesTorch = false;
};

struct IncludeGuard {
  std::string Macro;
  /// With links resolved.
  std::string File;
};

/// The headers that are read before any other code.
struct LeadingHeaders {
  /// In order, as `<name>` or `"/path"`. Each comes after those that it starts
  /// with itself, and has an include guard.
  std::vector<std::string> Names;
  /// Those that are defined by then, but would not be if the headers were read
  /// ahead of the file. Unless a header tests one, that changes nothing.
  std::vector<IncludeGuard> Guards;
  /// How many of the first Names are torch's. They take so long to parse that
  /// they are read first, wherever the file includes them.
  size_t OfTorch = 0;
};

/// Its commands are translated ones. It reads each file once.
class IncludeScanner {
public:
  Reach reach(const CompileCommand &Command);

  /// The headers that a command may read, but for those of earlier calls.
  std::vector<std::string> newHeadersOf(const CompileCommand &Command);

  /// They end before one that may include a file to Avoid, or a header that is
  /// still open around it.
  LeadingHeaders leadingHeaders(const CompileCommand &Command,
                                llvm::ArrayRef<std::string> Avoid = {});

  /// Empty if it cannot be read.
  llvm::StringRef text(llvm::StringRef File) { return scan(File).Text; }

private:
  struct Scan {
    std::string Text;
    std::string RealPath;
    /// Each with its opening `<` or `"`, or empty for a macro.
    std::vector<std::string> Includes;
    /// How many of them come before any other code.
    size_t Leading = 0;
    bool IsGuarded = false;
    /// Empty for `#pragma once`.
    std::vector<std::string> Guards;
  };
  struct SearchPath;
  struct Walk;

  const Scan &scan(llvm::StringRef File);
  std::string resolve(llvm::StringRef Include, llvm::StringRef Includer,
                      const SearchPath &Search);
  bool addLeading(llvm::StringRef File, Walk &State);
  void addTorchHeaders(llvm::StringRef File, Walk &State);
  bool reachesBarred(const std::string &Header, Walk &State);

  llvm::StringMap<Scan> Scans;
  /// For each search path, the headers that newHeadersOf() has been through.
  llvm::StringMap<llvm::StringSet<>> Visited;
  /// From a place to look to the file that is there, or to nothing.
  llvm::StringMap<std::string> Found;
};

} // namespace cudatidy

#endif
