// Finds where the text names a function and the AST does not: in a branch that
// the preprocessor drops, in an unused macro, or mangled in a string.

#ifndef CUDA_TIDY_SOURCE_MENTIONS_H
#define CUDA_TIDY_SOURCE_MENTIONS_H

#include "source/Names.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <vector>

namespace cudatidy {

struct Mention {
  /// From harmless to worst. `table[0] = k` depends on a signature that is
  /// declared elsewhere; `void k(int *)` and "_Z1kPi" spell one.
  enum Kinds : uint8_t { None, Call, Other, Signature };
  Kinds Kind = None;
  unsigned Offset = 0;
};

/// The first of the worst mentions of Name in a file's text that are not at an
/// offset which the AST explains. Text must be followed by a zero byte.
Mention worstMention(StringRef Text, StringRef Name,
                     llvm::function_ref<bool(unsigned)> IsExplained);

/// The names in the project's part of one translation unit.
class Mentions {
public:
  explicit Mentions(ASTContext &Context);

  /// The declarations and uses of the functions with this name.
  ArrayRef<NameUse> of(StringRef Name) const;

  /// The worst mention of a name that the AST lacks.
  Mention::Kinds unexplained(StringRef Name) const;

private:
  const SourceManager &Sources;
  llvm::StringMap<std::vector<NameUse>> Functions;
  llvm::DenseSet<SourceLocation> Explained;
  llvm::DenseSet<FileID> Files;
};

} // namespace cudatidy

#endif
