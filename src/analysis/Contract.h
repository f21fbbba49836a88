// What a kernel needs from its launches, in words.
#ifndef CUDA_TIDY_ANALYSIS_CONTRACT_H
#define CUDA_TIDY_ANALYSIS_CONTRACT_H

#include "tracer/Program.h"

namespace cudatidy {

/// Such as "needs `cols % 4 == 0`; reads `x[0, rows * cols)`". Empty if there
/// is nothing to say. That of a template's instance begins with its name.
std::string contractOf(const Trace &Kernel, Program &Unit);

} // namespace cudatidy

#endif
