// A file's preprocessor directives, and what lies between them.
#ifndef CUDA_TIDY_PROJECT_DIRECTIVES_H
#define CUDA_TIDY_PROJECT_DIRECTIVES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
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
  /// Whether no conditional but the include guard, and no brace, is around it.
  bool IsAtTopLevel = true;
};

struct Directives {
  /// Without those in blocks for Windows. A test has one for each name.
  std::vector<Directive> All;
  bool IsGuarded = false;
};

/// The result points into Text, which must be followed by a zero byte.
Directives directivesIn(llvm::StringRef Text);

} // namespace cudatidy

#endif
