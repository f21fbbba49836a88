// The definitions of the project's macros as they are written, on either side
// of any #if.

#ifndef CUDA_TIDY_SOURCE_MACROS_H
#define CUDA_TIDY_SOURCE_MACROS_H

#include "source/Text.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

namespace cudatidy {

/// What a macro may expand to, with the macros that it uses.
struct Expansion {
  /// The identifiers in the bodies, parameters aside.
  std::vector<RawToken> Names;
  /// Whether there are several definitions, and one may write an argument.
  bool MayWriteElsewhere = false;
};

class MacroTexts {
public:
  /// Without a preprocessor, only the file that uses a macro is searched.
  MacroTexts(const ASTContext &Context, Preprocessor *PP)
      : Context(Context), PP(PP) {}

  /// Empty unless the token names one of the project's macros.
  Expansion expansionOf(const RawToken &Use);

private:
  struct Definition {
    std::vector<RawToken> Parameters, Body;
  };
  void scanFileOf(SourceLocation Where);
  std::vector<Definition> definitionsOf(StringRef Name);

  const ASTContext &Context;
  Preprocessor *PP;
  llvm::DenseSet<FileID> Scanned;
  llvm::StringMap<std::vector<Definition>> Definitions;
};

} // namespace cudatidy

#endif
