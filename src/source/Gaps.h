// Records the functions that an analysis gave up on, so that "no findings" is
// never said of them.

#ifndef CUDA_TIDY_SOURCE_GAPS_H
#define CUDA_TIDY_SOURCE_GAPS_H

#include "cuda/Clang.h"
#include "ir/Symbol.h"
#include "ir/Verdict.h"

#include <cstdint>
#include <vector>

namespace cudatidy {

/// What a user is told, such as "it is too long to follow to its end".
StringRef describe(Limit Reached);

/// An instance counts as the template that it was made from.
void noteGap(const FunctionDecl &Function, Limit Reached);
void noteGap(const Symbol &Function, Limit Reached);

/// What this thread has noted since takeGaps(), each once.
std::vector<std::pair<const FunctionDecl *, Limit>> notedGaps();
std::vector<std::pair<const FunctionDecl *, Limit>> takeGaps();

} // namespace cudatidy

#endif
