#include "Evidence.h"
#include "costs/Explanation.h"

namespace cudatidy {
namespace {

class UncoalescedAccess : public CostCheck {
public:
  using CostCheck::CostCheck;

private:
  void examine(const AccessCost &Cost, const KernelCosts &All,
               Program &) override {
    // A few lanes that each fetch a sector cost little.
    constexpr unsigned FewestSectors = 8;
    if (!Cost.IsShared && Cost.Units >= 4 * Cost.Least &&
        Cost.WorstUnits >= FewestSectors)
      warnAbout(Cost, All,
                "a warp " + verb(*Cost.At) + " " + Twine(Cost.WorstUnits) +
                    " sectors of " +
                    nameOfMemory(Cost.At->Value, "global memory") + " where " +
                    Twine(Cost.WorstLeast) + " would do; " +
                    (Cost.WantsSwap
                         ? "swap threadIdx.x and threadIdx.y"
                         : "give neighbouring threads neighbouring elements"));
  }
};

} // namespace

DEFINE_CHECK(UncoalescedAccess)

} // namespace cudatidy
