// A file's preprocessor directives, and what lies between them.
#ifndef CUDA_TIDY_PROJECT_DIRECTIVES_H
#define CUDA_TIDY_PROJECT_DIRECTIVES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringSet.h"
#include <vector>

namespace cudatidy {

struct Directive {
  enum Kinds : uint8_t {
    Include,
    /// #define or #undef.
    Change,
    /// #if, #elif or one of their kin.
    Test,
    /// Declarations, or a directive that may do anything.
    Code,
  };
  Kinds Kind = Code;
  /// For Include, the header with its opening `<` or `"`, or empty if a macro
  /// names it. For Change and Test, a macro.
  llvm::StringRef Name;
  /// Whether no brace is around it, and no conditional that may fail.
  bool IsAtTopLevel = true;
  /// For another Include: the macros that decide about it by being undefined,
  /// and whether it is then read, at the top level. Empty if they do not
  /// decide.
  llvm::SmallVector<llvm::StringRef, 0> IfUndefined = {};
  bool IsReadThen = false;
};

struct Directives {
  /// Without those in blocks that are known to be dropped. A test has one for
  /// each name.
  std::vector<Directive> All;
  bool IsGuarded = false;
};

/// The result points into Text, which must be followed by a zero byte. Defined
/// has the macros of the command line.
Directives directivesIn(llvm::StringRef Text, const llvm::StringSet<> &Defined);

} // namespace cudatidy

#endif
