#include "analysis/host/Overruns.h"
#include "host/HostCheck.h"
#include "host/Names.h"
#include "ir/Spell.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class OutOfBounds : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  static bool isAllocated(const Violation &Found) {
    return !Found.Object || Found.Object->is(Symbol::Statement);
  }

  static std::string messageOf(const ShownViolation &Found) {
    const Event &Access = *Found.First.At;
    const std::string Pointer = nameOfMemory(Access.Value, "the pointer");
    if (const std::optional<ShownItem> &Item = Found.Believed)
      return "this " + verb(Access).str() + " " + Pointer + " for items past " +
             (Item->Name.empty() ? "their count" : "'" + Item->Name + "'") +
             (Item->Sibling ? ", although another access is guarded"
              : Item->IsOfGrid
                  ? ", as the grid is rounded up and no test guards it"
                  : ", which the grid is made from and the kernel never tests");
    return "this " + verb(Access).str() +
           (Found.Offset < 0 ? " before the start of " : " past the end of ") +
           (Found.Kind == Violation::DynamicOverrun
                ? "the dynamic shared memory that the launch asks for"
            : isAllocated(Found) ? "the allocation behind " + Pointer
                                 : quoted(*Found.Object));
  }

  static std::string whatHappens(const ShownViolation &Found) {
    const Event &Access = *Found.First.At;
    const std::string Who = Found.Shown.nameOf(Found.First) + " ";
    if (Found.Believed)
      return Who + "has no item, as there are " +
             std::to_string(Found.Believed->Items);
    const bool IsInElements = Found.Offset % Access.Bytes == 0 &&
                              Found.Size % Access.Bytes == 0 &&
                              Found.Kind != Violation::DynamicOverrun;
    const int64_t Unit = IsInElements ? Access.Bytes : 1;
    return Who + verb(Access).str() +
           (IsInElements ? " element " : " at byte ") +
           std::to_string(Found.Offset / Unit) + ", of " +
           std::to_string(Found.Size / Unit);
  }

  /// One array is too small, or one thread lacks a guard.
  static bool haveOneCause(const ShownViolation &A, const ShownViolation &B) {
    if (A.Kind == Violation::DynamicOverrun && B.Kind == A.Kind)
      return A.Shown.Started == B.Shown.Started ||
             (A.Kernel != B.Kernel &&
              A.Shown.Started->In == B.Shown.Started->In &&
              placeToMend(*A.First.At).first == placeOf(*B.First.At).first);
    if (A.Kind != B.Kind || &writtenForm(*functionOf(A.Kernel->Function)) !=
                                &writtenForm(*functionOf(B.Kernel->Function)))
      return false;
    if (A.Believed)
      return true;
    if (!isAllocated(A) && !isAllocated(B))
      return A.Object == B.Object && (A.Offset < 0) == (B.Offset < 0) &&
             A.Shown.nameOf(A.First) == B.Shown.nameOf(B.First);
    const auto Extent = [](const ShownViolation &Each) {
      return std::pair(Each.Offset / Each.First.At->Bytes,
                       Each.Size / Each.First.At->Bytes);
    };
    return A.Shown.nameOf(A.First) == B.Shown.nameOf(B.First) &&
           A.Shown.Started == B.Shown.Started && Extent(A) == Extent(B) &&
           A.First.At->Path == B.First.At->Path;
  }

  /// A guard is missing in the kernel, and not in the helper that it loads
  /// with.
  static std::pair<SourceLocation, const Frame *>
  placeOfCause(const ShownViolation &Found) {
    const Frame *Root = &Found.Kernel->Frames.front();
    return Found.Believed && Found.First.At->In != Root
               ? std::pair(beginOf(siteWithin(*Found.First.At, Root)), Root)
               : placeToMend(*Found.First.At);
  }

  void report(ArrayRef<const ShownViolation *> Group) {
    constexpr size_t MaxOthers = 8;
    const ShownViolation &Found = *Group.front();
    const auto [Where, In] = placeOfCause(Found);
    if (Found.Kind == Violation::DynamicOverrun && hasWarned(Where))
      return reportLaunch(Found);
    if (!warn(Where, messageOf(Found) + unless(Found)))
      return;
    noteCalls(In);
    noteExecution(*this, Found, whatHappens(Found), Where);
    if (Found.Offset < 0 &&
        Found.Kernel->hasIntSubscript(Found.First.At->Value) &&
        Found.Size / std::max<int64_t>(Found.First.At->Bytes, 1) > INT32_MAX)
      note(Where, "the buffer has more than 2^31 elements, and the subscript "
                  "is an 'int', which wraps");
    if (Found.Believed && Found.Believed->Sibling)
      note(Found.Believed->Sibling->Site,
           "this test shows that there are such threads");
    else if (Found.Kind == Violation::Overrun && Found.Object)
      note(Found.Object,
           isAllocated(Found) ? "it is allocated here" : "it is declared here");
    llvm::SmallDenseSet<SourceLocation> Noted = {Where};
    if (const SourceLocation Own = placeToMend(*Found.First.At).first;
        Noted.insert(Own).second)
      note(Own, "the access is here");
    for (const ShownViolation *Other : Group)
      if (const Event &Access = *Other->First.At;
          Noted.size() <= MaxOthers &&
          Noted.insert(placeToMend(Access).first).second)
        note(placeToMend(Access).first,
             "this " + verb(Access) + " " +
                 nameOfMemory(Access.Value, "memory") +
                 " out of bounds for the same reason");
  }

  /// For a second launch that gives one kernel too little.
  void reportLaunch(const ShownViolation &Found) {
    if (!Found.Shown.Started->Site->IsStored &&
        Launches.insert(beginOf(Found.Shown.Started->Site)).second &&
        warn(beginOf(Found.Shown.Started->Site),
             "this launch asks for less dynamic shared memory than the kernel "
             "uses"))
      note(placeToMend(*Found.First.At).first,
           Found.Shown.Description + ", " + whatHappens(Found));
  }

  /// For the matrices that a library is given.
  void checkOperand(const Event &Call, const HostState &State) {
    const PointerUse &Use = State.usesOf(Call).back();
    const std::optional<HostOverrun> Found =
        findOverrun(Call, Use.Pointer, State);
    if (!Found ||
        !warnAt(Call, State.allocationOf(Use.Pointer),
                nameOfCall(Call) + (Use.Writes ? " writes " : " reads ") +
                    (Found->Bytes ? std::to_string(*Found->Bytes) + " bytes "
                                  : "") +
                    "past the end of " +
                    nameOfBuffer(Use.Pointer, {&Call}, State, "an operand") +
                    ", by its sizes, leading dimension and transposition"))
      return;
    noteOrigin(Use.Pointer, State);
    std::string Sizes;
    for (const auto &[Size, Value] : Found->Sizes)
      Sizes += (Sizes.empty() ? "" : ", ") + spell(Size).value_or("?") + " = " +
               std::to_string(Value);
    if (!Sizes.empty())
      note(Call.Site, "that is with " + Sizes + "; it " + OftenWorks +
                          " where the sizes are equal");
  }

  void examine(const HostState &State, Program & /*Unit*/) override {
    for (const Event &E : State.Of.Events)
      if (E.Asks && E.Asks->Kind == HostCall::Run && E.Asks->Bytes)
        checkOperand(E, State);
  }

  void examine(Program &Unit) override {
    HostCheck::examine(Unit);
    if (Unit.linkage().isPlain())
      return;
    std::vector<SmallVector<const ShownViolation *, 2>> Groups;
    for (const ShownViolation *Found :
         violationsOf(Question::Bounds,
                      {Violation::Overrun, Violation::DynamicOverrun,
                       Violation::PastCount},
                      Unit)) {
      if (isSilenced(placeOfCause(*Found).first))
        continue;
      const auto Old = llvm::find_if(Groups, [&](const auto &Each) {
        return haveOneCause(*Each.front(), *Found);
      });
      (Old == Groups.end() ? Groups.emplace_back() : *Old).push_back(Found);
    }
    for (const auto &Group : Groups) {
      report(Group);
      if (const ShownViolation &First = *Group.front();
          First.Kind == Violation::DynamicOverrun)
        Launches.insert(beginOf(First.Shown.Started->Site));
    }
    Launches.clear();
  }

  /// Those that have been reported for too little shared memory.
  llvm::DenseSet<SourceLocation> Launches;
};

} // namespace

DEFINE_CHECK(OutOfBounds)

} // namespace cudatidy
