#include "Witness.h"
#include "analysis/Bounds.h"

namespace cudatidy {
namespace {

class OutOfBounds : public Check {
public:
  using Check::Check;

private:
  static std::string objectOf(const Overrun &Found) {
    switch (Found.Kind) {
    case Overrun::Array:
      return quoted(*Found.Object);
    case Overrun::DynamicShared:
      return "the dynamic shared memory that the launch asks for";
    case Overrun::Allocation:
      return "the allocation behind " +
             nameOfMemory(Found.At->Value, "the pointer");
    }
    llvm_unreachable("all kinds are listed");
  }

  void report(const Overrun &Found) {
    const Event &Access = *Found.At;
    const auto [Where, In] = placeOf(Access);
    if (!warn(Where, "this " + verb(Access) +
                         (Found.Offset < 0 ? " before the start of "
                                           : " past the end of ") +
                         objectOf(Found)))
      return;
    noteCalls(In);
    const bool IsInElements = Found.Offset % Access.Bytes == 0 &&
                              Found.Size % Access.Bytes == 0 &&
                              Found.Kind != Overrun::DynamicShared;
    const int64_t Unit = IsInElements ? Access.Bytes : 1;
    noteExecution(*this, Found.Shown,
                  Found.Thread + " " + verb(Access) +
                      (IsInElements ? " element " : " at byte ") +
                      Twine(Found.Offset / Unit) + ", of " +
                      Twine(Found.Size / Unit),
                  Where);
    if (Found.Kind != Overrun::DynamicShared)
      note(Found.Object, Found.Kind == Overrun::Array ? "it is declared here"
                                                      : "it is allocated here");
  }

  void examine(Program &Unit) override {
    for (const Trace *Kernel : Unit.kernelTraces()) {
      // A launch with too little shared memory is one fault, however many
      // accesses show it.
      llvm::SmallPtrSet<const Event *, 4> Launches;
      for (const Overrun &Found : findOverruns(*Kernel, Unit))
        if (Found.Kind != Overrun::DynamicShared)
          report(Found);
        else if (Launches.insert(Found.Shown.Started).second)
          Launches.size() == 1 ? report(Found) : reportLaunch(Found);
    }
  }

  /// For a second launch that gives one kernel too little.
  void reportLaunch(const Overrun &Found) {
    if (!Found.Shown.Started->Site->IsStored &&
        warn(beginOf(Found.Shown.Started->Site),
             "this launch asks for less dynamic shared memory than the kernel "
             "uses"))
      note(placeOf(*Found.At).first, Found.Shown.Description + ", " +
                                         Found.Thread + " " + verb(*Found.At) +
                                         " at byte " + Twine(Found.Offset) +
                                         ", of " + Twine(Found.Size));
  }
};

} // namespace

DEFINE_CHECK(OutOfBounds)

} // namespace cudatidy
