// Makes the summary of a translation unit.
#ifndef CUDA_TIDY_ANALYSIS_SUMMARISE_H
#define CUDA_TIDY_ANALYSIS_SUMMARISE_H

#include "tracer/Program.h"

namespace cudatidy {

/// Call it after the checks, as it holds what they have asked. Its files have
/// Clang's names. Without code, it tells only which functions the unit defines.
Summary summarise(Program &Unit, bool WithCode);

} // namespace cudatidy

#endif
