// The hardware's limits on a launch.
#ifndef CUDA_TIDY_ANALYSIS_LAUNCHLIMITS_H
#define CUDA_TIDY_ANALYSIS_LAUNCHLIMITS_H

#include "tracer/Program.h"

namespace cudatidy {

constexpr int64_t MaxThreads = 1024, MaxDepth = 64, MaxGridRows = 65535,
                  MaxSharedBytes = 48 << 10;

/// Whether a kernel is passed to code that may raise its shared-memory limit,
/// such as cudaFuncSetAttribute.
bool mayOptIn(const Symbol &Kernel, Program &Unit);

int64_t staticSharedBytes(const Trace &Kernel);

/// Such as `256` or `large ? 512 : 128`.
bool isChosenFromConstants(const Term *Value);

/// Whether a size is chosen from constants or capped, as `min(n, 2048)` is, so
/// that the program shows how large it gets.
bool isLimitedByProgram(const Term *Size);

const Term *threadsIn(ArrayRef<const Term *> Block, Terms &Pool);

} // namespace cudatidy

#endif
