// The part of nvcc's dialect that only a parse can reveal. nvcc parses a
// template's body once it knows the arguments, so `p.store<N>(to)` needs no
// `template` there. Clang's error says where a keyword is missing, and the next
// parse is given that token. No offset changes.
#ifndef CUDA_TIDY_COMPILE_REPAIRS_H
#define CUDA_TIDY_COMPILE_REPAIRS_H

#include "llvm/ADT/ArrayRef.h"
#include <optional>
#include <string>

namespace clang {
class Diagnostic;
class Preprocessor;
} // namespace clang

namespace cudatidy {

/// Drops the tokens in Length bytes at Offset, or puts Word before the token
/// there; `this` gets its `->`. With both, the template whose body begins in
/// those bytes is parsed only if it is used.
struct Repair {
  /// As Clang names it.
  std::string File;
  unsigned Offset = 0;
  unsigned Length = 0;
  std::string Word;

  bool operator==(const Repair &Other) const {
    return File == Other.File && Offset == Other.Offset;
  }
};

/// What would cure an error that nvcc does not give.
std::optional<Repair> repairFor(const clang::Diagnostic &Error);

/// Has the parser see the repaired tokens.
void applyRepairs(llvm::ArrayRef<Repair> Repairs, clang::Preprocessor &PP);

} // namespace cudatidy

#endif
