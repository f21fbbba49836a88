// Notes that several checks use to show their evidence.
#ifndef CUDA_TIDY_CHECKS_WITNESS_H
#define CUDA_TIDY_CHECKS_WITNESS_H

#include "Check.h"
#include "analysis/Conflicts.h"
#include "analysis/Divergence.h"

namespace cudatidy {

/// Where a finding about an event belongs when a split is its cause: at the
/// event, or at the call under the branch that leads to it.
const Stmt &siteUnder(const Event &Reached, const Split &Cause);

/// Notes on the branch or jump, and on what makes its condition differ.
void noteSplit(Check &Out, const Split &Cause, Scope Threads);

/// Notes from a barrier, through the calls to it, to the split.
void noteBarrierBehind(Check &Out, const Event &Barrier, const Split &Cause);

/// "thread 3" or "thread (3, 1)".
std::string threadName(const ThreadIndex &Thread);

/// "reads", "writes" or "updates".
StringRef verb(const Event &Access);

} // namespace cudatidy

#endif
