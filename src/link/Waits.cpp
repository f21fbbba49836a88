#include "link/Waits.h"

#include "values/Binding.h"

namespace cudatidy {

void addWait(std::vector<Wait> &All, Wait New, const Guard *Path, bool InKernel,
             Terms &Pool) {
  constexpr size_t MaxWaits = 32;
  if (!New.Operation.waits() || !isUpToCaller(New.Mask) ||
      (InKernel && New.Operation.Threads != GridScope))
    return;
  SmallVector<const Term *> Conditions = {New.Condition};
  for (; Path; Path = Path->Outer)
    if (Path->Kind < Guard::Assertion)
      Conditions.push_back(inFirstIteration(Path->Condition, Pool));
  New.Condition = Pool.constant(1);
  for (const Term *Each : Conditions) {
    if (isUpToCaller(Each))
      New.Condition = Pool.both(Each, New.Condition);
    // For a launch it is enough that some thread arrives. What is unknown may
    // be a test of grid.is_valid().
    else if (!InKernel || Each->mentions(Term::Unknowns))
      return;
  }
  // The lanes that a shuffle reads are checked where it is written.
  if (New.Operation.isShuffle())
    New.Operation.Kind = Collective::Vote;
  const auto Key = [](const Wait &Of) {
    return std::tuple(Of.Operation.Kind, Of.Operation.Threads, Of.Condition,
                      Of.Mask);
  };
  if (All.size() < MaxWaits && !New.Condition->isConst(0) &&
      llvm::none_of(All, [&](const Wait &Old) { return Key(Old) == Key(New); }))
    All.push_back(New);
}

} // namespace cudatidy
