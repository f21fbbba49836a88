// C++ expressions that the compiler has not seen: an assertion under NDEBUG, or
// a fact that the user states in an option.
#ifndef CUDA_TIDY_SOURCE_FORMULA_H
#define CUDA_TIDY_SOURCE_FORMULA_H

#include "cuda/Collectives.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace cudatidy {

struct Formula {
  enum Kinds : uint8_t {
    /// The Word is its value, in decimal.
    Number,
    /// It may be qualified.
    Name,
    /// The Word is `.name` without the dot, and an arrow is a `*` and a dot.
    Member,
    /// The first operand is what is called.
    Call,
    /// The Word is such as `+`, `[` or `?`.
    Operator,
    /// The Word is the type or the variable.
    Sizeof,
  };

  Kinds Kind;
  std::string Word;
  std::vector<Formula> Operands = {};
};

/// Casts are left out, and a string literal is true.
llvm::Expected<Formula> parseFormula(llvm::StringRef Text);

/// Reads `softmax: cols % 4 == 0; scale: n <= 1024`.
llvm::Expected<std::vector<StatedFact>> parseFacts(llvm::StringRef List);

} // namespace cudatidy

#endif
