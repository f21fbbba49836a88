#include "Witness.h"
#include "analysis/Alignment.h"

namespace cudatidy {
namespace {

class MisalignedAccess : public Check {
public:
  using Check::Check;

private:
  void report(const Misalignment &Found) {
    const Event &Access = *Found.At;
    const auto [Where, In] = placeOf(Access);
    const std::string Needs =
        ("this " + verb(Access) + " " + Twine(Access.Bytes) +
         " bytes at once, which needs an address that is a multiple of " +
         Twine(unsigned{Access.Alignment}))
            .str();
    if (Found.Array) {
      if (!warn(Where,
                Needs + ", but " + quoted(*Found.Array) + " is aligned to " +
                    Twine(alignmentOf(*Found.Array)) + "; declare it alignas(" +
                    Twine(unsigned{Access.Alignment}) + ")"))
        return;
      noteCalls(In);
      note(Found.Array, "it cannot be kept in registers; this " + OftenWorks +
                            ", as the compiler may happen to align it further");
    } else if (warn(Where, Needs + "; this one is not, so the kernel fails")) {
      noteCalls(In);
      noteExecution(*this, Found.Shown,
                    "the address of " + Found.Thread + " is " +
                        Twine(Found.Excess) +
                        (Found.Excess == 1 ? " byte" : " bytes") + " past one",
                    Where);
    }
  }

  void examine(Program &Unit) override {
    for (const Trace *Kernel : Unit.kernelTraces())
      for (const Misalignment &Found : findMisalignments(*Kernel, Unit))
        report(Found);
  }
};

} // namespace

DEFINE_CHECK(MisalignedAccess)

} // namespace cudatidy
