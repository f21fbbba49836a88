// The functions of the toolkit and of <cmath> that the machine computes.
#ifndef CUDA_TIDY_CUDA_MATH_H
#define CUDA_TIDY_CUDA_MATH_H

#include "ir/Llvm.h"
#include "ir/Number.h"

namespace cudatidy {

/// Unknown for any other name.
Computation::Kinds computationNamed(StringRef Name);

} // namespace cudatidy

#endif
