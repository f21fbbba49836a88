// Finds where the text names a function and the AST does not: in a branch that
// the preprocessor drops, in an unused macro, or mangled in a string.

#ifndef CUDA_TIDY_SOURCE_MENTIONS_H
#define CUDA_TIDY_SOURCE_MENTIONS_H

#include "source/Names.h"
#include "source/Text.h"
#include "llvm/ADT/DenseMap.h"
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

/// A file's text, which is lexed once however many names are looked for.
class MentionsInText {
public:
  /// Text must be followed by a zero byte.
  explicit MentionsInText(StringRef Text) : Text(Text) {}

  /// The first of the worst mentions of Name that are not at an offset which
  /// the AST explains.
  Mention worst(StringRef Name, llvm::function_ref<bool(unsigned)> IsExplained);

private:
  void lex();

  StringRef Text;
  std::vector<RawToken> Tokens;
  /// Indices into Tokens: of each identifier, and of the strings that may hold
  /// a mangled name.
  llvm::DenseMap<StringRef, SmallVector<size_t, 2>> Identifiers;
  std::vector<size_t> Strings;
};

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
  mutable llvm::DenseMap<FileID, MentionsInText> Files;
};

} // namespace cudatidy

#endif
