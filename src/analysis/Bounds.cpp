#include "analysis/Bounds.h"

#include "launch/Dependence.h"
#include "values/Origin.h"
#include "values/Range.h"
#include "clang/AST/ASTContext.h"

namespace cudatidy {

int64_t sizeOf(const Symbol &Declaration) {
  const ValueDecl *Named = declOf(&Declaration);
  if (!Named || Named->isInvalidDecl())
    return 0;
  const QualType Type =
      Named->getMostRecentDecl() == Named
          ? Named->getType()
          : cast<ValueDecl>(Named->getMostRecentDecl())->getType();
  const RecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  return Type->isDependentType() || Type->isIncompleteType() ||
                 Type->isReferenceType() || !Type->isConstantSizeType() ||
                 (Class && Class->isInvalidDecl())
             ? 0
             : Named->getASTContext().getTypeSizeInChars(Type).getQuantity();
}

namespace {

struct SuspectAccess {
  const Event *At;
  Overrun::Kinds Kind;
  const Symbol *Object;
  /// The kernel's term for the address that offsets are counted from.
  const Term *Start;
  /// In the host's terms: how far Start lies into the object, and its bytes.
  const Term *Shift = nullptr, *Size = nullptr;
  /// Whether it counts in a block whose size is only assumed, for any thread.
  bool NamesThread = false;
  /// Whether the block is as large as the scenario says, by the launch.
  bool IsBlockGiven = false;
};

/// The array field that an address subscripts, as in `&tiles.left[i].x`.
const Term *arrayField(const Term *Address) {
  while (Address->is(Op::Field))
    Address = Address->A;
  const Term *Outermost = nullptr;
  for (; Address->is(Op::Element); Address = Address->A)
    Outermost = Address;
  // An array of one element may be the start of a longer one.
  return Outermost && Outermost->C && Outermost->C->value() > 1 &&
                 Address->is(Op::Field) && !Address->symbol()->IsInUnion
             ? Address
             : nullptr;
}

/// Whether a loop points a pointer somewhere else, and not just further on.
bool changesObject(const Term *Address) {
  for (; Address->isDerived() || Address->is(Op::AfterLoop);
       Address = Address->A) {
  }
  if (!Address->is(Op::Carried))
    return false;
  const Term *Next = Address->carry().Next;
  while (
      Next && Next != Address &&
      (Next->isDerived() || Next->is(Op::AfterLoop) || Next->is(Op::Carried)))
    Next = Next->is(Op::Carried) ? Next->carry().Initial : Next->A;
  return Next != Address || changesObject(Address->carry().Initial);
}

/// The cheap test that clears most accesses.
class RangeTest {
public:
  RangeTest(const Trace &Of, Terms &Pool)
      : Shape(Of.Shape), Plain(Of.Shape), Pool(Pool) {
    Plain.assumeInsideLoops();
  }

  bool isInside(const Event &E, const Term *Start, int64_t Size) {
    if (Inside.contains({E.Value, E.Bytes}))
      return true;
    const Origin Own = originOf(E.Value, Pool), From = originOf(Start, Pool);
    if (Own.Base != From.Base)
      return false;
    const Term *Offset = Pool.binary(Op::Sub, Own.Offset, From.Offset);
    const Range Allowed{0, Size - E.Bytes};
    if (Allowed.contains(Plain.of(Offset))) {
      Inside.insert({E.Value, E.Bytes});
      return true;
    }
    Ranges Guarded(Shape);
    Guarded.assumeInsideLoops();
    for (const Guard *G = E.Path; G; G = G->Outer)
      Guarded.assume(G->Condition, Plain);
    return Allowed.contains(Guarded.of(Offset));
  }

private:
  BlockShape Shape;
  Ranges Plain;
  Terms &Pool;
  llvm::DenseSet<std::pair<const Term *, int64_t>> Inside;
};

/// Whether a condition sets a limit, as `n > 4` does and `n > 0` does not.
bool hasLimit(const Term *Condition) {
  return anyOperand(Condition, [](const Term *T) {
    return T->is(Op::Lt) && (T->A->constant().value_or(0) > 1 ||
                             T->B->constant().value_or(0) > 1);
  });
}

/// In `threads / warp_size`, the divisor is seldom as free as it looks.
bool dividesByFreeValue(const Term *Size) {
  return anyOperand(Size, [](const Term *T) {
    return (T->is(Op::Div) || T->is(Op::Shr)) && !T->B->is(Op::Const);
  });
}

class OverrunFinder {
public:
  OverrunFinder(const Trace &Of, const LaunchContext &Context, Terms &Pool)
      : Of(Of), Context(Context), Pool(Pool), Facts(Context, Pool) {
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      addFreeValues(Context.Grid[Axis], OfGrid);
      addFreeValues(Context.Block[Axis], OfBlock);
    }
  }

  void consider(SuspectAccess Next, RangeTest &Cheap) {
    if (!Next.Size && !findSize(Next))
      return;
    if (Next.Kind != Overrun::Array && Next.Size->is(Op::Const) &&
        Next.Shift->isConst(0) &&
        Cheap.isInside(*Next.At, Next.Start, Next.Size->value()))
      return;
    if (!dividesByFreeValue(Next.Size) && isDecided(Next))
      Suspects[Next.At] = Next;
  }

  void search(Search &Scenarios, std::vector<Overrun> &Found) {
    const auto Attempt = [&](Sizes Style,
                             llvm::function_ref<void(Scenario &)> Aim) {
      if (!Suspects.empty())
        Scenarios.attempt(Context, Style, 0, Aim,
                          [&](Scenario &Next, Machine::Setup Settings) {
                            run(Next, std::move(Settings), Found);
                          });
    };
    Attempt(Sizes::Round, [&](Scenario &Next) {
      for (const Event *E : llvm::make_first_range(Suspects))
        Next.tryToReach(E->Path);
    });
    Suspects.remove_if(
        [&](const auto &Each) { return !Facts.of(Each.first->Value).OnGrid; });
    Attempt(Sizes::Ragged, [](Scenario &Next) { Next.tryLastBlock(); });
    // A fixed grid may have spare blocks. Pick the one in which the first
    // thread passes `i < n` and the last one fails it.
    const Guard *Test =
        Suspects.empty() ? nullptr : Suspects.front().first->Path;
    while (Test && !Facts.of(Test->Condition).OnGrid)
      Test = Test->Outer;
    if (Test && OfGrid.empty())
      Attempt(Sizes::Ragged, [&](Scenario &Next) {
        Next.tryToSplit(Test->Condition, {}, Next.lastThread());
      });
  }

private:
  bool findSize(SuspectAccess &Next) {
    Next.Shift = Pool.constant(0);
    if (Next.Kind == Overrun::DynamicShared)
      return (Next.Size = Context.SharedBytes);
    const Origin Given = originOf(Facts.inHostTerms(Next.Start), Pool);
    const Term *Memory =
        Given.Base->is(Op::Storage) ? Given.Base->A : Given.Base;
    if (!Memory->is(Op::Allocation))
      return false;
    Next.Object = Memory->symbol();
    Next.Shift = Given.Offset;
    return (Next.Size = Memory->B);
  }

  /// Whether the free values that decide if the access is inside are just those
  /// that the object's size is made of.
  bool isDecided(SuspectAccess &Next) {
    const Dependence &Address = Facts.of(Next.At->Value);
    FreeValues Own, Used = Address.Arguments;
    addFreeValues(Next.Size, Own);
    addFreeValues(Next.Shift, Used);
    const auto IsOwn = [&](const FreeValues &Values) {
      return llvm::set_is_subset(Values, Own);
    };
    // In `<<<(n + threads - 1) / threads, threads>>>`, any block will do.
    if (Address.OnGrid && llvm::set_is_subset(OfBlock, OfGrid) &&
        OfBlock.size() < OfGrid.size())
      llvm::set_union(Own, OfBlock);
    Next.IsBlockGiven = Context.Started && IsOwn(OfBlock);
    if (Address.OnGrid)
      llvm::set_union(Used, OfGrid);
    if (!Address.isComputed() || !IsOwn(Used) ||
        (Address.OnBlockSize && !Next.IsBlockGiven))
      return false;
    if (Next.IsBlockGiven && (Address.OnThread || Address.OnGrid))
      llvm::set_union(Used, OfBlock);
    for (const Guard *G = Next.At->Path; G; G = G->Outer) {
      if (G->Kind == Guard::Assertion)
        continue;
      if (G->Repeats && !Address.Loops.contains(G->Repeats))
        continue;
      const Term *Test = G->Repeats ? G->Repeats->Test : G->Condition;
      if (!Test)
        return false;
      const Dependence &Limit = Facts.of(Test);
      if (Limit.isComputed() && IsOwn(Limit.Arguments) &&
          (!Limit.OnBlockSize || Limit.OnGrid || Next.IsBlockGiven)) {
        if (Limit.variesWith(Address))
          llvm::set_union(Used, Limit.Arguments);
        Next.NamesThread |= (Test->is(Op::Lt) || Test->is(Op::Eq)) &&
                            Test->A->is(Register::ThreadX) &&
                            Test->B->is(Op::Const);
        continue;
      }
      // `i < n` of a global index lets all threads of a first block pass.
      const bool IsOfProblem =
          !G->Repeats && Limit.isComputed() && Limit.OnGrid && !Address.OnGrid;
      if (!IsOfProblem &&
          (Limit.OnUnknown || Limit.variesWith(Address) || hasLimit(Test)))
        return false;
    }
    return llvm::set_is_subset(Own, Used);
  }

  void run(Scenario &Next, Machine::Setup Settings,
           std::vector<Overrun> &Found) {
    if (!Next.fitsHost())
      return;
    Settings.ShowsEnds = Settings.DecidesVague = true;
    Machine Block(Of, std::move(Settings));
    std::vector<Overrun> Seen;
    const auto Visit = [&](const Event &E, const ThreadSet &Present) {
      const SuspectAccess &Own = Suspects.find(&E)->second;
      const Column &Address = Block.values(E.Value),
                   &Start = Block.values(Own.Start);
      if ((Address.Flags | Start.Flags) > Column::Sized || !isSure(Block, E) ||
          llvm::any_of(Seen, [&](const Overrun &Old) { return Old.At == &E; }))
        return;
      const int64_t Shift = Next.valueOf(Own.Shift),
                    Size = Next.valueOf(Own.Size);
      bool IsFound = Size < 0;
      Present.forEach([&](unsigned Thread) {
        const int64_t Offset =
            static_cast<uint64_t>(Address[Thread]) - Start[Thread] + Shift;
        // Terms do not wrap at 32 bits, so an offset that is off by 2^31 or
        // more may be inside the object on the GPU.
        if (IsFound || (Offset >= 0 && Offset <= Size - E.Bytes) ||
            Offset > Size + INT32_MAX || Offset < INT32_MIN ||
            !(Own.IsBlockGiven || Thread == 0 ||
              (Own.NamesThread && Block.indexOf(Thread)[0] == Thread)))
          return;
        IsFound = true;
        Seen.push_back({&E,
                        Own.Kind,
                        Own.Object,
                        Offset,
                        Size,
                        Next.nameOf(Block.indexOf(Thread)),
                        {Next.launch(), Next.describe(&E)}});
      });
    };
    if (Block.run([&](const Event &E) { return Suspects.contains(&E); },
                  Visit) == Machine::FailedAssertion)
      return;
    for (Overrun &Each : Seen) {
      Suspects.erase(Each.At);
      Found.push_back(std::move(Each));
    }
  }

  /// A variable of a loop is unknown once iterations have been left out.
  bool isSure(Machine &Block, const Event &E) {
    for (const Guard *G = E.Path; G && Block.flagsOfPath(G) > Column::Sized;
         G = G->Outer)
      if (G->Kind != Guard::Assertion && Block.flagsOf(*G) > Column::Sized &&
          (G->Repeats ? Facts.of(E.Value).Loops.contains(G->Repeats)
                      : Facts.of(G->Condition).variesWith(Facts.of(E.Value))))
        return false;
    return true;
  }

  const Trace &Of;
  const LaunchContext &Context;
  Terms &Pool;
  Dependences Facts;
  FreeValues OfGrid, OfBlock;
  llvm::MapVector<const Event *, SuspectAccess> Suspects;
};

/// Nothing for an access that no launch could give a known object.
std::optional<SuspectAccess> suspect(const Event &E, RangeTest &Cheap,
                                     Terms &Pool) {
  if ((!E.isAccess() && E.Kind != Event::Local) || E.Bytes <= 0 ||
      (E.IsAsync && E.Kind == Event::Read) || changesObject(E.Value))
    return std::nullopt;
  const Term *Base = baseOf(E.Value), *Start = arrayField(E.Value);
  if (!Start && Base->is(Op::Variable) &&
      !(Base->symbol()->IsExtern && pointsToShared(Base)))
    Start = Base;
  if (!Start)
    return pointsToShared(Base) && Base->is(Op::Variable)
               ? SuspectAccess{&E, Overrun::DynamicShared, Base->symbol(), Base}
           : isInput(*Base)
               ? SuspectAccess{&E, Overrun::Allocation, nullptr, Base}
               : std::optional<SuspectAccess>();
  const int64_t Size = sizeOf(*Start->symbol());
  if (Size == 0 || Cheap.isInside(E, Start, Size))
    return std::nullopt;
  return SuspectAccess{&E,    Overrun::Array,   Start->symbol(),
                       Start, Pool.constant(0), Pool.constant(Size)};
}

} // namespace

std::vector<Overrun> findOverruns(const Trace &Kernel, Program &Unit) {
  RangeTest Cheap(Kernel, Unit.terms());
  std::vector<SuspectAccess> Suspects;
  for (const Event &E : Kernel.Events)
    if (const std::optional<SuspectAccess> Next =
            suspect(E, Cheap, Unit.terms()))
      Suspects.push_back(*Next);
  std::vector<Overrun> Found;
  if (Suspects.empty())
    return Found;
  Search Scenarios(Kernel, Unit);
  for (const LaunchContext &Context : Scenarios.contexts()) {
    OverrunFinder InLaunch(Kernel, Context, Unit.terms());
    for (const SuspectAccess &Each : Suspects)
      InLaunch.consider(Each, Cheap);
    InLaunch.search(Scenarios, Found);
  }
  Scenarios.finish();
  return Found;
}

} // namespace cudatidy
