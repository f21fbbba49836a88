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
};

/// Its commands are translated ones. It reads each file once.
class IncludeScanner {
public:
  Reach reach(const CompileCommand &Command);

  /// The headers that are read before any other code, in order, as `<name>` or
  /// `"/path"`. Each comes after those that it starts with itself, and each has
  /// an include guard, so reading them ahead of the file changes nothing.
  std::vector<std::string> leadingHeaders(const CompileCommand &Command);

  /// Empty if it cannot be read.
  llvm::StringRef text(llvm::StringRef File) { return scan(File).Text; }

private:
  struct Scan {
    std::string Text;
    /// Each with its opening `<` or `"`, or empty for a macro.
    std::vector<std::string> Includes;
    /// How many of them come before any other code.
    size_t Leading = 0;
    bool IsGuarded = false;
  };
  struct SearchPath;

  const Scan &scan(llvm::StringRef File);
  std::string resolve(llvm::StringRef Include, llvm::StringRef Includer,
                      const SearchPath &Search);
  bool addLeading(llvm::StringRef File, const SearchPath &Search,
                  llvm::StringSet<> &Seen, std::vector<std::string> &Headers);

  llvm::StringMap<Scan> Scans;
  /// From a place to look to the file that is there, or to nothing.
  llvm::StringMap<std::string> Found;
};

} // namespace cudatidy

#endif
