#include "Evidence.h"

namespace cudatidy {
namespace {

class OutOfBounds : public Check {
public:
  using Check::Check;

private:
  static bool isAllocated(const Violation &Found) {
    return Found.Object->is(Symbol::Statement);
  }

  static std::string objectOf(const Violation &Found) {
    return Found.Kind == Violation::DynamicOverrun
               ? "the dynamic shared memory that the launch asks for"
           : isAllocated(Found)
               ? "the allocation behind " +
                     nameOfMemory(Found.First.At->Value, "the pointer")
               : quoted(*Found.Object);
  }

  void report(const ShownViolation &Found) {
    const Event &Access = *Found.First.At;
    const auto [Where, In] = placeOf(Access);
    if (!warn(Where, "this " + verb(Access) +
                         (Found.Offset < 0 ? " before the start of "
                                           : " past the end of ") +
                         objectOf(Found)))
      return;
    noteCalls(In);
    const bool IsInElements = Found.Offset % Access.Bytes == 0 &&
                              Found.Size % Access.Bytes == 0 &&
                              Found.Kind != Violation::DynamicOverrun;
    const int64_t Unit = IsInElements ? Access.Bytes : 1;
    noteExecution(*this, Found,
                  Found.Shown.nameOf(Found.First) + " " + verb(Access) +
                      (IsInElements ? " element " : " at byte ") +
                      Twine(Found.Offset / Unit) + ", of " +
                      Twine(Found.Size / Unit),
                  Where);
    if (Found.Kind != Violation::DynamicOverrun)
      note(Found.Object, !isAllocated(Found) ? "it is declared here"
                                             : "it is allocated here");
  }

  void examine(Program &Unit) override {
    // A launch with too little shared memory is one fault, however many
    // accesses show it.
    llvm::DenseMap<const Trace *, llvm::SmallPtrSet<const Event *, 4>> Launches;
    for (const ShownViolation *Found :
         violationsOf(Question::Bounds,
                      {Violation::Overrun, Violation::DynamicOverrun}, Unit))
      if (Found->Kind != Violation::DynamicOverrun)
        report(*Found);
      else if (auto &Known = Launches[Found->Kernel];
               Known.insert(Found->Shown.Started).second)
        Known.size() == 1 ? report(*Found) : reportLaunch(*Found);
  }

  /// For a second launch that gives one kernel too little.
  void reportLaunch(const ShownViolation &Found) {
    if (!Found.Shown.Started->Site->IsStored &&
        warn(beginOf(Found.Shown.Started->Site),
             "this launch asks for less dynamic shared memory than the kernel "
             "uses"))
      note(placeOf(*Found.First.At).first,
           Found.Shown.Description + ", " + Found.Shown.nameOf(Found.First) +
               " " + verb(*Found.First.At) + " at byte " + Twine(Found.Offset) +
               ", of " + Twine(Found.Size));
  }
};

} // namespace

DEFINE_CHECK(OutOfBounds)

} // namespace cudatidy
