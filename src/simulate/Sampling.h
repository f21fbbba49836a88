// Chooses the threads, arguments and iterations on which a kernel is simulated
// in search of two threads that collide.
#ifndef CUDA_TIDY_SIMULATE_SAMPLING_H
#define CUDA_TIDY_SIMULATE_SAMPLING_H

#include "simulate/Simulation.h"

namespace cudatidy {

/// Each size is larger than the one before, with flags that are true; or
/// smaller, with flags that are false.
enum class Sizes : uint8_t { Rising, Falling };

/// Picks threads that any launch of the kernel surely has, and values for its
/// sizes that are large and far apart, so that bounds checks pass and separate
/// regions stay separate.
Simulation::Setup witnessSetup(const Trace &Of, Sizes Order);

/// Whether a value has a part like `tid / 32`, and so is for several warps.
bool isForSeveralWarps(const Term *Value);

/// Whether one of two threads may be missing from a block for which the code is
/// right, because its size is a guess and they are no neighbours.
bool mayNotBothExist(const BlockShape &Shape, const ThreadIndex &First,
                     const ThreadIndex &Second);

} // namespace cudatidy

#endif
