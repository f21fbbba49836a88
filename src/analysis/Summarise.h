// Makes the summary of a translation unit.
#ifndef CUDA_TIDY_ANALYSIS_SUMMARISE_H
#define CUDA_TIDY_ANALYSIS_SUMMARISE_H

#include "tracer/Program.h"

namespace cudatidy {

/// Call it after the checks, as the summary records their queries. File names
/// are as Clang has them. Without WithCode, it lists only the functions that
/// the unit defines.
Summary summarise(Program &Unit, bool WithCode);

} // namespace cudatidy

#endif
