// What code says about the blocks and the sizes that it was written for.
#ifndef CUDA_TIDY_VALUES_EXTENTS_H
#define CUDA_TIDY_VALUES_EXTENTS_H

#include "ir/Trace.h"
#include "values/Origin.h"

namespace cudatidy {

/// The most threads on each axis.
using Extents = std::array<int64_t, 3>;

/// `blockIdx.x * 256 + threadIdx.x` is for no more than 256 threads, and so is
/// a loop from threadIdx.x to 256 in steps of blockDim.x.
Extents extentsOf(const Term *Value, unsigned Limit);

/// Leaves threadIdx.x to stand for `threadIdx.y * blockDim.x + threadIdx.x`.
/// With ShortRows, a constant below 32 counts as blockDim.x.
void flattenRows(LinearForm &Form, bool ShortRows);

/// For values that a test has found to be multiples, a divisor of each. That of
/// a multiple of blockDim is 1024.
using Divisors = llvm::SmallDenseMap<const Term *, int64_t, 2>;

/// Those that the branches and assertions on a path give.
Divisors divisorsOn(const Guard *Path);

/// What divides a value for each of a few inputs, as if it rounds them up in
/// any of the many ways there are. blockDim is Row.
int64_t divisorByTrial(const Term *Value, int64_t Row);

/// A power of two that divides a counter which is halved from one; else 1.
int64_t divisorOfHalved(const Term &Counter);

} // namespace cudatidy

#endif
