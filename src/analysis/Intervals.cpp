#include "analysis/Intervals.h"

#include "values/Origin.h"
#include "llvm/ADT/STLExtras.h"

namespace cudatidy {

/// Whether every thread at the end of Path passes a barrier's guards too.
static bool passes(const Guard *Path, const Event &Barrier) {
  const Guard *Own = Barrier.Path;
  while (Own && (Own->Kind == Guard::Exit || Own->Kind == Guard::Assertion))
    Own = Own->Outer;
  while (Path && Own && Path->Depth > Own->Depth)
    Path = Path->Outer;
  return !Own || Path == Own;
}

/// The array of an access, or null if that could be any: a choice, or dynamic
/// memory.
static const Term *arrayOf(const Event &Access) {
  const Term *Base = baseOf(Access.Value);
  return Base->is(Op::Variable) && !Base->symbol()->IsExtern ? Base : nullptr;
}

namespace {

class IntervalScanner {
public:
  explicit IntervalScanner(const Trace &Of) : IsSuspect(Of.Events.size()) {
    for (const auto [Index, E] : llvm::enumerate(Of.Events))
      if (E.isAccess()
              ? pointsToShared(E.Value)
              : E.Repeats || (E.Operation.Kind == Collective::Barrier &&
                              E.Operation.Threads >= BlockScope))
        Items.push_back({&E, E.isAccess() ? arrayOf(E) : nullptr,
                         static_cast<unsigned>(Index)});
  }

  std::vector<bool> run() {
    for (const auto [Position, Each] : llvm::enumerate(Items)) {
      if (!Each.Is->isAccess() || Each.Is->Kind == Event::Read)
        continue;
      IsSuspect[Each.Index] = true;
      for (const int Step : {1, -1})
        scan(Each, static_cast<ptrdiff_t>(Position), Step, nullptr);
    }
    return std::move(IsSuspect);
  }

private:
  struct Item {
    const Event *Is;
    const Term *Array;
    unsigned Index;
  };

  ptrdiff_t positionOf(unsigned Index) const {
    return llvm::partition_point(
               Items, [&](const Item &Each) { return Each.Index < Index; }) -
           Items.begin();
  }

  /// Marks what follows a write in one direction. At the end of a loop around
  /// the write, that is also the loop's other end, Within which the scan then
  /// stays.
  void scan(const Item &Write, ptrdiff_t From, int Step, const Loop *Within) {
    const Event *Passed = nullptr;
    for (ptrdiff_t At = From + Step;
         At >= 0 && static_cast<size_t>(At) < Items.size(); At += Step) {
      const Item &Next = Items[At];
      if (const Loop *L = Next.Is->Repeats) {
        if (L == Within)
          return;
        if (!Within && L->Begin < Write.Index && Write.Index < L->End)
          scan(Write, positionOf(Step > 0 ? L->Begin : L->End), Step, L);
      } else if (Next.Is->isAccess()) {
        if ((!Write.Array || !Next.Array || Write.Array == Next.Array) &&
            !(Passed && passes(Next.Is->Path, *Passed)))
          IsSuspect[Next.Index] = true;
      } else if (!Write.Is->IsAsync) { // That may land after any barrier.
        if (passes(Write.Is->Path, *Next.Is))
          return;
        Passed = Next.Is;
      }
    }
  }

  std::vector<Item> Items;
  std::vector<bool> IsSuspect;
};

} // namespace

std::vector<bool> findRaceSuspects(const Trace &Of) {
  return IntervalScanner(Of).run();
}

} // namespace cudatidy
