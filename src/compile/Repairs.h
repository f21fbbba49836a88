// The part of nvcc's dialect that only a parse can reveal. nvcc parses a
// template's body once it knows the arguments, so `p.store<N>(to)` needs no
// `template` there. Clang's error says where a keyword is missing, and the next
// parse is given that token. No offset changes.
#ifndef CUDA_TIDY_COMPILE_REPAIRS_H
#define CUDA_TIDY_COMPILE_REPAIRS_H

#include "llvm/ADT/ArrayRef.h"
#include <string>
#include <vector>

namespace clang {
class DeclContext;
class Diagnostic;
class Preprocessor;
} // namespace clang

namespace cudatidy {

/// Drops the tokens in Length bytes at Offset, and puts those of Word there,
/// which has a blank between any two.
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

/// What would cure an error that nvcc does not give, by the error or one of its
/// notes. Around is what the parser is in, if that is known.
std::vector<Repair> repairsFor(const clang::Diagnostic &Error,
                               const clang::DeclContext *Around);

/// Has the parser see the repaired tokens.
void applyRepairs(llvm::ArrayRef<Repair> Repairs, clang::Preprocessor &PP);

} // namespace cudatidy

#endif
