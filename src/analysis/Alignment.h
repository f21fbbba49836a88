// Finds wide accesses at addresses that are not a multiple of their width.

#ifndef CUDA_TIDY_ANALYSIS_ALIGNMENT_H
#define CUDA_TIDY_ANALYSIS_ALIGNMENT_H

#include "simulate/Search.h"

namespace cudatidy {

struct Misalignment {
  const Event *At;
  /// How many bytes the address lies past an aligned one; 0 if the fault is the
  /// Array's own alignment.
  int64_t Excess = 0;
  std::string Thread = {};
  Execution Shown = {};
  /// A local array that is less aligned than the access, and lives in memory.
  const Symbol *Array = nullptr;
};

std::vector<Misalignment> findMisalignments(const Trace &Kernel, Program &Unit);

/// Of a variable, in bytes.
int64_t alignmentOf(const Symbol &Variable);

} // namespace cudatidy

#endif
