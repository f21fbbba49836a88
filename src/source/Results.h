// How the code uses the result of a call.

#ifndef CUDA_TIDY_SOURCE_RESULTS_H
#define CUDA_TIDY_SOURCE_RESULTS_H

#include "ir/Trace.h"

namespace cudatidy {

/// Whether a test comes before each use of a shuffle's result, as in
/// `if (lane + delta < n) sum += other`, and so may leave out undefined ones.
bool isResultTested(const Event &E);

} // namespace cudatidy

#endif
