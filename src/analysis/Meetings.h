// Whether two threads can both get to their accesses, where the scenario does
// not settle the conditions on the way.

#ifndef CUDA_TIDY_ANALYSIS_MEETINGS_H
#define CUDA_TIDY_ANALYSIS_MEETINGS_H

#include "analysis/Handoff.h"
#include "values/Uniformity.h"

namespace cudatidy {

class Meetings {
public:
  Meetings(const Flags &Known, Uniformity &Facts)
      : Known(Known), Facts(Facts) {}

  void addDoubt(const Event &Access, const Guard &Unsettled) {
    Doubts[&Access].insert(&Unsettled);
  }

  /// The threads are of one block, or of the grid.
  bool canMeet(const Event &A, const Event &B, Scope Threads);
  /// Whether any number of threads may get to a write, as data decides.
  bool isOpenToAll(const Event &Write);

  /// Whether a thread reads an address and then, on what it has read, changes
  /// it.
  static bool isUpdate(const Event &Read, const Event &Change);

private:
  /// What a condition rests on, from the least exclusive to the most.
  enum Basis : uint8_t {
    Nothing,
    /// Any number of threads may pass it.
    Data,
    /// A flag, or the result of an atomic.
    Ticket,
    /// It may elect one thread, and we cannot tell which.
    Election,
  };

  Basis basisOf(const Term *Condition, const Event &Access) const;
  Basis worstDoubt(const Event &Access, const Event *Other, Scope Threads);

  const Flags &Known;
  Uniformity &Facts;
  llvm::DenseMap<const Event *, llvm::SmallPtrSet<const Guard *, 2>> Doubts;
};

} // namespace cudatidy

#endif
