// How often a loop runs.
#ifndef CUDA_TIDY_VALUES_TRIPCOUNT_H
#define CUDA_TIDY_VALUES_TRIPCOUNT_H

#include "ir/Trace.h"

namespace cudatidy {

/// The number of times that a loop passes its test, if that is a constant.
std::optional<uint64_t> constantTripCount(const Loop &Of);

/// The kernel argument that a simple counting loop's trip
/// count depends on. Null if there is none, or if a constant caps the count.
const Term *runTimeBound(const Loop &Of, const BlockShape &Shape);

} // namespace cudatidy

#endif
