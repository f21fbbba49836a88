// The products that a file computes in 64 bits on purpose. With
// `(size_t)row * n` in one place, the author expects `row * n` to be large.
#ifndef CUDA_TIDY_ANALYSIS_WIDEPRODUCTS_H
#define CUDA_TIDY_ANALYSIS_WIDEPRODUCTS_H

#include "tracer/Program.h"

namespace cudatidy {

/// The factors of a product that are no constants.
SmallVector<const Term *> factorsOf(const Term *Product);

/// The site of a product in the file that a cast widens to 64 bits, and whose
/// factors have the same names as those of Product; else null. In host code one
/// factor may differ, as a loop's counter stands for its bound.
const Symbol *wideTwinOf(const Term &Product, const Trace &In, Program &Unit);

} // namespace cudatidy

#endif
