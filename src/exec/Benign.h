// The conflicts that are no races, although nothing orders them. The one other
// kind, stores of equal values, is in RaceDetector::write.
#ifndef CUDA_TIDY_EXEC_BENIGN_H
#define CUDA_TIDY_EXEC_BENIGN_H

#include "exec/Plan.h"

namespace cudatidy {

/// At least one of the two writes. AreInScope says whether each of two atomics
/// has the other's thread in its scope.
bool isBenign(const Instruction &A, const Instruction &B, bool IsShared,
              bool AreInScope);

/// Whether a write, or an atomic, depends on what a read found at its address:
/// `x += 1`, or `if (v < *best) atomicMin(best, v)`.
bool isUpdate(const Event &Read, const Event &Write);

/// Whether the code is written for several threads to meet at an element that
/// data chooses: it counts, as in `bins[x]++`, or keeps the best of several
/// values.
bool expectsCollisions(const Event &Write);

} // namespace cudatidy

#endif
