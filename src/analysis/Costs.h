// What each access of a kernel costs, from a run of one block.

#ifndef CUDA_TIDY_ANALYSIS_COSTS_H
#define CUDA_TIDY_ANALYSIS_COSTS_H

#include "cuda/Traffic.h"
#include "search/Witness.h"
#include "tracer/Program.h"

namespace cudatidy {

struct AccessCost {
  const Event *At;
  bool IsShared;
  /// Empty if the access is not reached, or if its address depends on data.
  std::vector<Request> Requests = {};
  /// The wavefronts or sectors of all requests, and the minimum possible.
  unsigned Units = 0, Least = 0;
  /// The same for the worst request.
  unsigned WorstUnits = 0, WorstLeast = 1;
  /// How often a thread executes it. A loop of unknown length counts as 64.
  uint64_t Repeats = 1;
  /// Whether nearby accesses of the warp use the rest of the bytes that it
  /// moves.
  bool HasNeighbours = false;
  /// Whether the stride between its lanes is an input that may well be 1, or
  /// odd.
  bool HasFreeStride = false;
  /// Whether it would be cheap with threadIdx.x and threadIdx.y exchanged.
  bool WantsSwap = false;

  unsigned factor() const { return WorstUnits / WorstLeast; }
  /// What it wastes, to compare the accesses of a kernel.
  uint64_t weight() const {
    return Requests.empty()
               ? 0
               : Repeats * (Units - std::min(Units, Least)) / Requests.size();
  }
};

struct KernelCosts {
  const Trace *Kernel;
  Witness Shown;
  /// The worst first.
  std::vector<AccessCost> Accesses;
  /// The block shape that all launches share; without launches, the one that
  /// was run.
  BlockShape Block = {};
};

/// The costs of all kernels, computed once.
ArrayRef<KernelCosts> findCosts(Program &Unit);

/// The fewest elements to add to each row of an array so that an access has no
/// conflict and no other gets worse; 0 if there is no such number.
unsigned paddingFor(const AccessCost &Worst, const KernelCosts &All,
                    int64_t ElementBytes, int64_t Columns);

} // namespace cudatidy

#endif
