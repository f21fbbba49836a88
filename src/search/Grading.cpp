#include "search/Grading.h"

#include "exec/Benign.h"
#include "ir/Spell.h"
#include "search/Obligations.h"
#include "search/Witness.h"
#include "values/Binding.h"
#include "values/Origin.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace cudatidy {

Question questionOf(const Violation &Found) {
  return isOfCollective(Found) || Found.isMiscount() ? Question::Barriers
         : Found.Kind == Violation::SharedRace ||
                 Found.Kind == Violation::UnwrittenRead
             ? Question::SharedRaces
         : Found.Kind == Violation::GlobalRace ||
                 Found.Kind == Violation::StaleRead
             ? Question::GlobalRaces
         : Found.Kind == Violation::Misaligned ? Question::Alignment
                                               : Question::Bounds;
}

Limit doubtOf(Taints Taint) {
  return Taint & FromUnknownOrder  ? Limit::UnknownOrder
         : Taint & FromUnknownCode ? Limit::UnknownCode
                                   : Limit::SkippedIterations;
}

static Grade conditional(std::string Condition, bool IsHazard = false,
                         std::string Assertion = "") {
  return {Verdict::Conditional,
          {},
          std::move(Condition),
          IsHazard,
          std::move(Assertion)};
}

/// The text `value % Of == 0`; empty if the value has no name.
static std::string assertMultiple(const Term *Value, int64_t Of) {
  const std::optional<std::string> Name =
      Value ? spell(Value, /*IsFactor=*/true) : std::nullopt;
  return Name ? *Name + " % " + std::to_string(Of) + " == 0" : "";
}

static std::string assertBlock(const Triple &Block) {
  std::string Text;
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    if (Axis == 0 || Block[Axis] > 1)
      Text += (Axis ? " && " : "") +
              registerName(onAxis(Register::BlockDimX, Axis)).str() +
              " == " + std::to_string(Block[Axis]);
  return Text;
}

/// Whether a run is too small to excuse an overrun. A grid that is rounded up
/// from a count is meant for several blocks, so a run with only one does not
/// count.
bool Grader::isTooSmall(const TrialRun &Other, const Violation &Found) {
  for (unsigned Axis = 0; Axis < 3 && isOverrun(Found); ++Axis)
    if (Space.Context.Counts[Axis].Items && Other.Setup.Grid[Axis] == 1 &&
        GradedGrid[Axis] > 1)
      return true;
  return false;
}

static bool isLike(const Violation &A, const Violation &B) {
  return A.Kind == B.Kind && std::minmax(A.First.At, A.Second.At) ==
                                 std::minmax(B.First.At, B.Second.At);
}

/// Whether the recipe Other runs without the violation. With MustReach, the run
/// must also reach the violation's events.
bool Grader::clears(const Recipe &Other, const Violation &Found,
                    bool MustReach) {
  const TrialRun &Made = Try(Other);
  return Made.isWhole() && !Made.Result->Lost && !isTooSmall(Made, Found) &&
         (!MustReach ||
          (Made.ran(Found.First.At) && Made.ran(Found.Second.At))) &&
         llvm::none_of(Made.Result->Violations, [&](const Violation &Each) {
           return (Each.isMiscount() &&
                   (Found.isMiscount() || Found.isOfProtocol())) ||
                  (Each.isRace() && Found.isRace() && Each.isOfProtocol() &&
                   Found.isOfProtocol()) ||
                  isLike(Each, Found);
         });
}

/// Whether an address has a per-block offset, as in
/// `table[first[blockIdx.x] + x]`.
static bool hasPartOfBlock(const Term *Address) {
  LinearForm Form;
  Form.add(Address);
  return llvm::any_of(Form.Multiples, [](const auto &Each) {
    return (Each.first->mentions(Term::Block) || Each.first->Loops) &&
           !Each.first->mentions(Term::Thread);
  });
}

/// Whether loaded values move all threads' addresses by the same amount, as in
/// `table[first[0] + threadIdx.x]`. A loaded stride does not.
static bool isOnlyShiftedByData(const Term *Address) {
  LinearForm Form;
  Form.add(Address);
  return llvm::none_of(Form.Multiples, [](const auto &Each) {
    // Term::Mentions of a loop-carried variable omits its step, so walk the
    // term.
    const auto Has = [&](Term::Mention What) {
      return anyTerm(Each.first,
                     [&](const Term *T) { return T->mentions(What); });
    };
    // The result of an atomic counts as a per-thread loaded value.
    return (Has(Term::Thread) && Has(Term::Memory)) ||
           anyTerm(Each.first,
                   [](const Term *T) { return T->is(Op::Varying); });
  });
}

/// Whether a loaded count bounds a block's accesses to its own row:
/// `if (i < length[row]) table[row * pitch + i]`.
static bool endsAtLoadedCount(const Event &Access) {
  return Access.Value->mentions(Term::Block) &&
         llvm::any_of(guardsOf(Access.Path), [](const Guard *G) {
           const Term *Test = G->Condition;
           return Test->is(Op::Lt) && Test->B->mentions(Term::Memory) &&
                  !Test->B->mentions(Term::Thread) &&
                  (Test->A->mentions(Term::Thread) || Test->A->Loops);
         });
}

/// Whether a guard on per-thread data may elect a single writer:
/// `if (hash < target) *winner = nonce`.
static bool mayBeElected(const Violation &Race) {
  const Event &A = *Race.First.At, &B = *Race.Second.At;
  const auto IsTested = [](const Event &E) {
    bool Is = false;
    for (const Guard *G = E.Path; G; G = G->Outer)
      Is |= G->Kind != Guard::Assertion &&
            (isScattered(G->Condition) ||
             anyOperand(G->Condition, [](const Term *T) {
               return T->mentions(Term::Thread) && !T->isOperator() &&
                      !T->is(Op::Special) && !T->is(Op::Carried);
             }));
    return Is;
  };
  return ((A.Kind == Event::Write && B.Kind == Event::Write) ||
          A.Value == B.Value) &&
         (IsTested(A) || IsTested(B)) &&
         (A.Kind == B.Kind || (IsTested(A) && IsTested(B)));
}

/// Grades a violation that depends on input data. Ordinary data is expected to
/// make a branch diverge, and to collide in a histogram. But it may well stay
/// in bounds, be a permutation, or let only one thread pass, so those are
/// conditions.
std::optional<Grade> Grader::byData(const Violation &Found, Recipe Used) {
  Grade OnData = conditional("its data allows it");
  if (!(Found.Taint & FromData) || isOfCollective(Found) ||
      Found.Kind == Violation::StaleRead)
    return std::nullopt;
  if (!Found.isRace())
    return Found.Kind == Violation::Misaligned &&
                   !(Found.AddressTaint & FromData)
               ? std::nullopt
               : std::optional(OnData);
  const Event &A = *Found.First.At, &B = *Found.Second.At;
  const bool IsOneBlock = Found.First.Block == Found.Second.Block;
  if (A.Value == B.Value && (IsOneBlock || !hasPartOfBlock(A.Value)) &&
      (expectsCollisions(A) || expectsCollisions(B) ||
       (B.Kind == Event::Atomic && isUpdate(A, B)) ||
       (A.Kind == Event::Atomic && isUpdate(B, A)) ||
       (A.Kind == Event::Atomic && B.Kind == Event::Atomic)))
    return std::nullopt;
  const bool BothWrite = A.Kind == Event::Write && B.Kind == Event::Write;
  // Loaded indices into global memory may be disjoint, unless they index a row
  // that the same block has just filled.
  if (Found.Kind == Violation::GlobalRace && Found.AddressTaint & FromData &&
      !(IsOneBlock &&
        ((A.Value == B.Value && isOnlyShiftedByData(A.Value)) ||
         (BothWrite && !isScattered(A.Value) && isScattered(B.Value)))))
    return OnData;
  if (!IsOneBlock && Found.Kind == Violation::GlobalRace &&
      baseOf(A.Value) == baseOf(B.Value) &&
      (Found.First.Thread != Found.Second.Thread || A.Value->Loops) &&
      (endsAtLoadedCount(A) || endsAtLoadedCount(B)))
    return OnData;
  const bool MayBeElected = mayBeElected(Found);
  // Data that is chosen to pass a guard passes it in every thread, so drop the
  // guards on which the two threads may differ.
  llvm::erase_if(Used.Steered, [&](const Guard *Test) {
    return Test->Condition->mentions(Term::Thread |
                                     (IsOneBlock ? 0 : Term::Block));
  });
  for (const DataStyle Style :
       {DataStyle::Ascending, DataStyle::Scattered, DataStyle::Sparse}) {
    Used.Data = Style;
    Used.Seed = 0;
    // A collision of loaded indices counts only if a complete run shows it with
    // distinct input values too.
    if (Style == DataStyle::Ascending && Found.AddressTaint & FromData &&
        !Try(Used).isWhole())
      return OnData;
    if ((Style != DataStyle::Sparse || MayBeElected) &&
        clears(Used, Found, !MayBeElected || Style != DataStyle::Ascending))
      return OnData;
  }
  return std::nullopt;
}

/// Whether both the grid and the overrun buffer grow with a free Size; with
/// any, if that is null. The host then expects more than small values of it.
bool Grader::growsWithGrid(const Violation &Found, const Term *Size) {
  const Term *Bytes = Found.Kind == Violation::Overrun
                          ? Space.Bound.extentAround(Found.First.At->Value)
                          : nullptr;
  bool Does = false;
  for (const Term *Blocks : Space.Context.Grid)
    forEachLeaf(Blocks, [&](const Term *Leaf) {
      Does |= (!Size || Size == Leaf) &&
              anyOperand(Bytes, [&](const Term *T) { return T == Leaf; });
    });
  return Does;
}

/// For an overrun of an array whose subscript grows with one free size: finds
/// the greatest size that fits, by bisection.
std::optional<Grade> Grader::byLimit(const Violation &Found, Recipe Used) {
  const Event &Access = *Found.First.At;
  if (Found.Kind != Violation::Overrun || Found.Taint & FromData ||
      !baseOf(Access.Value)->is(Op::Variable))
    return std::nullopt;
  const SmallVector<const Term *> Inputs = sizesBehind(Access);
  const SmallVector<const Term *, 8> Leaves = freeSizesIn(Inputs, Recipe());
  if (Leaves.size() != 1)
    return std::nullopt;
  const Term *Leaf = Leaves.front();
  int64_t Fits = 1, Fails = Scenario(Space, Used).valueInHost(Leaf);
  Used.Remainder = 0;
  Used.IsThorough = Used.FollowsUndefined = false;
  // Nothing for a size that the host rejects. The search then goes on in steps
  // of the first power of two that it accepts.
  const auto IsInside = [&](int64_t Value) -> std::optional<bool> {
    Used.Wanted.Pins = {{Leaf, Value}};
    return Try(Used).isValid() && !isTooSmall(Try(Used), Found)
               ? std::optional(clears(Used, Found, /*MustReach=*/false))
               : std::nullopt;
  };
  int64_t Unit = 1;
  while (Unit < Fails && !IsInside(Unit))
    Fits = Unit *= 2;
  if (Fails > Recipe().Largest || Fits >= Fails || IsInside(Fits) != true)
    return std::nullopt;
  while (Fails - Fits > Unit) {
    const int64_t Middle =
        Fits + std::max((Fails - Fits) / Unit / 2 * Unit, Unit);
    const std::optional<bool> Is = IsInside(std::min(Middle, 8 * Fits));
    if (!Is)
      return std::nullopt;
    (*Is ? Fits : Fails) = std::min(Middle, 8 * Fits);
  }
  const std::string Name = Space.nameOf(Leaf);
  if (Name.empty())
    return std::nullopt;
  const Term *Own = Space.parameterFor(Leaf);
  Grade Given =
      conditional("'" + Name + "' is at most " + std::to_string(Fits), false,
                  Own ? Name + " <= " + std::to_string(Fits) : "");
  Given.Cap = {Leaf, Name, Fits};
  return Given;
}

std::optional<Grade> Grader::bySizes(const Violation &Found, const Recipe &Used,
                                     const TrialRun &Made) {
  if (Made.Largest == 0 || Found.Kind == Violation::StaleRead)
    return std::nullopt;
  // A guard on the tail shows that ragged sizes are expected, so divergence at
  // those is not excused.
  const SmallVector<const Term *> Inputs =
      inputsOf({Found.First.At, Found.Second.At});
  if (isOfCollective(Found) &&
      (Used.Remainder || Used.Wanted.Splits ||
       llvm::any_of(freeSizesIn(Inputs, Recipe()), [&](const Term *Leaf) {
         return Space.Values.lookup(Leaf).isProvidedFor();
       })))
    return std::nullopt;
  // Sizes that one host loop computes are independent here, but may be related
  // in the program. A fixed array's size is not among them, so for an array
  // only the subscript counts.
  const bool IsInArray = Found.Kind == Violation::Overrun &&
                         baseOf(Found.First.At->Value)->is(Op::Variable);
  if (llvm::count_if(Space.Values,
                     [&](const auto &Each) {
                       return Each.first->is(Op::AfterLoop) &&
                              Each.second.Role <= FreeValue::Extent &&
                              Space.isUsed(Each.first);
                     }) > 1 &&
      isOverrun(Found) &&
      !freeSizesIn(IsInArray ? inputsIn(Found.First.At->Value) : Inputs,
                   Recipe())
           .empty())
    return conditional("its sizes fit each other");
  Recipe Other = Used;
  for (const SizeStyle Style : {SizeStyle::Equal, SizeStyle::Ascending,
                                SizeStyle::Descending, SizeStyle::OfBlock}) {
    Other.Sizes = Style;
    Other.Largest = Style == SizeStyle::Equal ? Recipe().Largest : Used.Largest;
    if (clears(Other, Found))
      return conditional("its sizes fit each other");
  }
  Other = Used;
  for (Other.Largest = 256;
       isOverrun(Found) && !growsWithGrid(Found) && Other.Largest > 0;
       Other.Largest /= 4)
    if (Other.Largest < Made.Largest && clears(Other, Found))
      return conditional("its sizes stay below a limit");
  // In `row * (n + 1)`, it may be `n + 1` that is meant to be aligned.
  Other = Used;
  Other.Sizes = SizeStyle::Descending;
  Other.Remainder = -1;
  if (Found.Kind == Violation::Misaligned && Used.Remainder == 0 &&
      clears(Other, Found))
    return conditional("its sizes keep its rows aligned");
  return std::nullopt;
}

/// The free sizes that some kernel terms depend on, and that have no upper
/// bound.
SmallVector<const Term *, 8> Grader::freeSizesIn(ArrayRef<const Term *> Inputs,
                                                 const Recipe &Used) {
  llvm::SmallSetVector<const Term *, 8> Leaves;
  for (const Term *Input : Inputs)
    forEachLeaf(Space.Bound(Input), [&](const Term *Leaf) {
      const FreeValue Value = Space.Values.lookup(Leaf);
      if (Value.Role <= FreeValue::GridSize &&
          Value.Role != FreeValue::BlockSize &&
          Value.Accepted.High > Recipe().Largest &&
          !(Used.Remainder && Value.isProvidedFor()))
        Leaves.insert(Leaf);
    });
  return Leaves.takeVector();
}

/// Excuses violations that are due to the chosen strides. With
/// `row * pitch + column`, rows are misaligned if the pitch is odd, and overlap
/// if it is too small. The latter is recognised as the racing threads change
/// with the pitch.
std::optional<Grade> Grader::byMovedSizes(const Violation &Found, Recipe Used,
                                          const TrialRun &Made) {
  const Event &A = *Found.First.At;
  if (Found.Kind == Violation::Misaligned) {
    Scenario Numbers(Space, Used);
    for (const Term *Input : inputsIn(A.Value)) {
      // An upper bound alone does not show that every value below it is
      // expected.
      bool IsFree = !freeSizesIn(Input, Recipe()).empty();
      forEachLeaf(Space.Bound(Input), [&](const Term *Leaf) {
        const FreeValue Value = Space.Values.lookup(Leaf);
        IsFree |= Value.Role <= FreeValue::Extent &&
                  Value.Accepted.Low == Range().Low;
      });
      if (IsFree && Numbers.valueOf(Input) % A.Alignment != 0)
        return conditional("its sizes keep its rows aligned");
    }
  }
  if (Found.Kind != Violation::GlobalRace ||
      (Found.First.Block == Found.Second.Block &&
       A.Value != Found.Second.At->Value &&
       inputsIn(A.Value) == inputsIn(Found.Second.At->Value)))
    return std::nullopt;
  SmallVector<const Term *> Inputs = inputsIn(A.Value);
  Inputs.append(inputsIn(Found.Second.At->Value));
  Used.Moved = freeSizesIn(Inputs, Recipe());
  // Keep divisors fixed: `bytes / size` would not change if both grew.
  for (const Term *Input : Inputs)
    forEachTerm(Space.Bound(Input), [&](const Term *T) {
      if (T->is(Op::Div) && !T->A->is(Op::Const))
        forEachLeaf(T->B,
                    [&](const Term *Leaf) { llvm::erase(Used.Moved, Leaf); });
      return isComputed(T);
    });
  if (Used.Moved.empty())
    return std::nullopt;
  const TrialRun &Other = Try(Used);
  const auto IsSame = [&](const Party &Old, const Party &New) {
    return Old.At == New.At && Old.Thread == New.Thread &&
           Made.Setup.Blocks[Old.Block] == Other.Setup.Blocks[New.Block];
  };
  if (Other.isValid() &&
      llvm::any_of(Other.Result->Violations, [&](const Violation &Each) {
        return Each.Kind == Found.Kind &&
               ((IsSame(Found.First, Each.First) &&
                 IsSame(Found.Second, Each.Second)) ||
                (IsSame(Found.First, Each.Second) &&
                 IsSame(Found.Second, Each.First)));
      }))
    return std::nullopt;
  return conditional("its sizes fit each other");
}

/// Scales one free size at a time. Sizes that are independent here may be
/// related in a caller, as a row's length and its pitch are.
std::optional<Grade> Grader::byOneSize(const Violation &Found, Recipe Used) {
  if (isOfCollective(Found) || Found.Kind == Violation::StaleRead ||
      Found.Kind == Violation::Misaligned)
    return std::nullopt;
  SmallVector<const Term *> Inputs =
      inputsOf({Found.First.At, Found.Second.At});
  for (unsigned Axis = 0; Axis < 3 && isOverrun(Found) && Space.Context.Started;
       ++Axis)
    Inputs.push_back(Space.Pool.special(onAxis(Register::GridDimX, Axis)));
  const SmallVector<const Term *, 8> Leaves = freeSizesIn(Inputs, Used);
  for (const Term *Leaf : Leaves)
    for (const int64_t Factor : {16, 0}) {
      Used.Scaled = {Leaf, Factor};
      if ((Factor ? Leaves.size() > 1
                  : isOverrun(Found) && !growsWithGrid(Found, Leaf)) &&
          clears(Used, Found))
        return conditional("its sizes fit each other");
    }
  return std::nullopt;
}

/// Grades a violation that occurs only with ragged sizes.
std::optional<Grade> Grader::byRemainder(const Violation &Found, Recipe Used,
                                         const TrialRun &Made) {
  bool IsOfLoop = false;
  for (const Guard *G = Found.First.At->Path; G && Found.Cause; G = G->Outer)
    IsOfLoop |= G->Repeats && G->Cause == Found.Cause->Cause;
  llvm::SmallSetVector<const Term *, 4> Moved;
  bool IsTestedUnseen = false;
  for (const Term *Input : inputsOf({Found.First.At, Found.Second.At}))
    forEachLeaf(Space.Bound(Input), [&](const Term *Leaf) {
      if (!llvm::is_contained(Made.Ragged, Leaf) && !Used.Wanted.Splits)
        return;
      Moved.insert(Input);
      IsTestedUnseen |= Space.Values.lookup(Leaf).IsTestedUnseen;
    });
  const Term *Named = Moved.empty() ? nullptr : Moved.front();
  if (IsTestedUnseen)
    return Grade{Verdict::Undecided, Limit::HostTest};
  if (Used.Wanted.Splits)
    return IsOfLoop && Named
               ? std::optional(conditional(
                     "'" + inputName(*Named) +
                         "' gives all threads the same number of iterations",
                     true))
               : std::nullopt;
  if (Used.Remainder == 0 ||
      (Used.OnlyProvidedFor && Found.Kind != Violation::Misaligned &&
       Found.Kind != Violation::GlobalRace))
    return std::nullopt;
  if (!Named || (!isOfCollective(Found) && Found.Kind != Violation::SharedRace))
    return conditional("its sizes are round");
  // Of several ragged sizes, name one that avoids the violation when it alone
  // is rounded up.
  const auto Avoids = [&](const Term *Input) {
    Recipe Rounded = Used;
    Scenario Numbers(Space, Used);
    for (const Term *Leaf : Made.Ragged) {
      const int64_t Now = Numbers.valueInHost(Leaf);
      const bool IsOwn =
          anyTerm(Space.Bound(Input), [&](const Term *T) { return T == Leaf; });
      Rounded.Wanted.Pins.emplace_back(Leaf,
                                       IsOwn ? llvm::alignTo(Now, 512) : Now);
    }
    return clears(Rounded, Found);
  };
  if (const auto *Cause =
          Moved.size() > 1 ? llvm::find_if(Moved, Avoids) : Moved.end();
      Cause != Moved.end())
    Named = *Cause;
  int64_t Multiple = 2;
  for (Used.Remainder = 2;
       Used.Remainder <= std::min<int64_t>(2 * Multiple, 512);
       Used.Remainder *= 2)
    // The input may be a sum or a multiple of the sizes that got a remainder.
    if (!clears(Used, Found) && Try(Used).isValid())
      Multiple = std::max(
          Multiple,
          2 * std::gcd<int64_t>(Scenario(Space, Used).valueOf(Named), 512));
  return conditional("'" + inputName(*Named) + "' is a multiple of " +
                         std::to_string(Multiple),
                     /*IsHazard=*/true, assertMultiple(Named, Multiple));
}

/// Grades an access past an inferred extent. The buffer may be larger than
/// that, so this is never a fault.
Grade Grader::byBelief(const Violation &Found, const Recipe &Used) {
  const ItemBound &Believed = Space.Items[Found.Size];
  bool MayBeRounded = false;
  forEachLeaf(Believed.Count, [&](const Term *Leaf) {
    const FreeValue Value = Space.Values.lookup(Leaf);
    // A loop that parses options only replaces a constant default, and does not
    // round it.
    MayBeRounded |= Value.IsTestedUnseen ||
                    (Value.IsComputed &&
                     !(Leaf->is(Op::AfterLoop) &&
                       inFirstIteration(Leaf->A, Space.Pool)->is(Op::Const)));
  });
  if (Found.Taint || MayBeRounded)
    return conditional("its pointers lead to enough memory");
  Scenario Numbers(Space, Used);
  const int64_t PerBlock = Numbers.valueInHost(Believed.PerBlock);
  const std::string Name = Space.nameOf(Believed.Count);
  const bool NeedsRemainder =
      PerBlock > 1 && !Believed.Count->is(Op::Const) &&
      Numbers.valueInHost(Believed.Count) % PerBlock != 0;
  if (!NeedsRemainder || Name.empty() || !Believed.PerBlock->is(Op::Const))
    return conditional("the buffer is padded to whole blocks",
                       /*IsHazard=*/true);
  return conditional(
      "'" + Name + "' is a multiple of " + std::to_string(PerBlock) +
          " or the buffer is padded",
      /*IsHazard=*/true,
      assertMultiple(Space.parameterFor(Believed.Count), PerBlock));
}

/// Grades an overrun of an allocation. With `cudaMalloc(&p, n)` and `p[i * m]`,
/// a caller may know how n relates to m.
std::optional<Grade> Grader::byExtent(const Violation &Found,
                                      const Recipe &Used) {
  const Term *Bytes = Found.Kind == Violation::Overrun
                          ? Space.Bound.extentAround(Found.First.At->Value)
                          : nullptr;
  if (!Bytes)
    return std::nullopt;
  SmallVector<const Term *> Inputs = inputsOf(Found.First.At);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    Inputs.append({Space.Pool.special(onAxis(Register::GridDimX, Axis)),
                   Space.Pool.special(onAxis(Register::BlockDimX, Axis))});
  llvm::DenseSet<const Term *> OfAccess, OfExtent;
  for (const Term *Input : Inputs)
    forEachLeaf(Space.Bound(Input),
                [&](const Term *Leaf) { OfAccess.insert(Leaf); });
  forEachLeaf(Bytes, [&](const Term *Leaf) { OfExtent.insert(Leaf); });
  for (const auto &[Count, Value] : Used.Wanted.Pins)
    if (OfExtent.contains(Count) &&
        Found.First.At->Value->mentions(Term::Block) &&
        llvm::is_contained(Space.untestedCounts(), Count))
      return conditional("its grid has no more threads than '" +
                             Space.nameOf(Count) + "'",
                         /*IsHazard=*/!Found.Taint);
  const bool IsForeign =
      !llvm::set_is_subset(OfExtent, OfAccess) ||
      llvm::any_of(freeSizesIn(inputsIn(Found.First.At->Value), Recipe()),
                   [&](const Term *Leaf) { return !OfExtent.contains(Leaf); });
  return IsForeign ? std::optional(conditional("its sizes fit each other"))
                   : std::nullopt;
}

/// Whether Run covers each of these Sides of a guard that Other covers.
static bool coversAsMuch(const TrialRun &Run, const TrialRun &Other,
                         uint8_t Sides) {
  return llvm::all_of(Other.Code->Paths, [&](const auto &Each) {
    const auto &[Test, Path] = Each;
    return !Run.Code->Paths.contains(Test) ||
           !(Other.Result->Guards[Path] &
             ~Run.Result->Guards[Run.Code->Paths.lookup(Test)] & Sides) ||
           Test->Condition->Loops;
  });
}

/// Grades a violation in a block whose size is only a guess. If the kernel is
/// right in another block, with no loss of branch coverage, it is taken to be
/// written for that one.
std::optional<Grade> Grader::byBlock(const Violation &Found, Recipe Used,
                                     const TrialRun &Made) {
  // For barriers that count arrivals, fitShape has already tried other blocks.
  if (!Space.isBlockGuessed() || Made.Code->HasBarrierSteps)
    return std::nullopt;
  const Triple Guess = Made.Setup.Block;
  SmallVector<Triple> Others;
  for (unsigned X = 1024; X > 0; X /= 2)
    for (unsigned Y = Guess[1]; Y > 0; Y /= 2) {
      const Triple Block = {X > Guess[0] || X * 2 <= Guess[0] ? X : Guess[0], Y,
                            Y == Guess[1] ? Guess[2] : 1};
      const unsigned Threads = Block[0] * Block[1] * Block[2];
      const bool NeedsMore = Found.Kind == Violation::UnwrittenRead ||
                             Found.Kind == Violation::AbsentSource;
      if (Block != Guess && Threads <= Space.Of.Shape.Limit &&
          (X > Guess[0]) <= NeedsMore &&
          (Threads >= WarpScope + (Found.isRace() && Y == Guess[1]) ||
           (isOverrun(Found) && Threads > 1) ||
           (Threads == 1 && !Space.UsesThread) ||
           (Found.Kind == Violation::CallerNotInMask && Threads >= 8)) &&
          (Y == Guess[1] || Block[0] == Guess[0]))
        Others.push_back(Block);
    }
  std::optional<Grade> Result;
  for (const Triple &Block : Others) {
    Used.Block = Block;
    const TrialRun &Other = Try(Used);
    if (!Other.isWhole() || Other.Setup.Block != Block || !clears(Used, Found))
      continue;
    const bool IsIdle =
        !coversAsMuch(Other, Made,
                      RunResult::Passed |
                          (Found.Kind == Violation::CallerNotInMask
                               ? RunResult::Failed
                               : 0)) ||
        (ShowsRow && Block[0] != Guess[0]) ||
        (Found.Cause && Found.Cause->Condition->mentions(Term::Thread) &&
         !Found.Cause->Condition->Loops);
    const bool HasOtherFault =
        llvm::any_of(Other.Result->Violations, [&](const Violation &Each) {
          return !Each.Taint && Each.Kind != Violation::BarrierAfterReturn &&
                 Each.Kind != Found.Kind && !isOverrun(Found) &&
                 llvm::none_of(Made.Result->Violations,
                               [&](const Violation &Old) {
                                 return Old.Kind == Each.Kind;
                               });
        });
    // `if (threadIdx.x < 32) s[threadIdx.x]` is written for more threads
    // than 32.
    if (isOverrun(Found) &&
        llvm::any_of(guardsOf(Found.First.At->Path), [&](const Guard *G) {
          return G->Kind == Guard::Branch && G->Condition->is(Op::Lt) &&
                 G->Condition->A->is(Register::ThreadX) &&
                 G->Condition->B->constant() > Block[0];
        }))
      continue;
    const std::string Shape =
        "its blocks have " + describeBlock(Block) + " threads";
    if ((!IsIdle || (Found.Kind == Violation::AbsentSource && !Found.Cause)) &&
        !HasOtherFault)
      return conditional(Shape, /*IsHazard=*/false, assertBlock(Block));
    if (!Result && !HasOtherFault)
      Result = conditional(Shape, isOfCollective(Found) || Found.isRace(),
                           assertBlock(Block));
  }
  return Result;
}

/// A proof's counterexample has arbitrary values from Z3. Those that the
/// violation needs become a condition, unless the program shows that it expects
/// them.
std::optional<Grade> Grader::byCounterexample(const Violation &Found,
                                              Recipe Used) {
  const auto Shows = [&](const Recipe &Other) {
    return Try(Other).isValid() && llvm::any_of(Try(Other).Result->Violations,
                                                [&](const Violation &Each) {
                                                  return isLike(Each, Found);
                                                });
  };
  const Triple Grid = Try(Used).Setup.Grid;
  std::set<std::string> Needed;
  bool IsOfOneSize = true;
  auto &Pins = Used.Wanted.Pins;
  for (size_t Index = Pins.size(); Index-- > 0;) {
    const auto [Leaf, Number] = Pins[Index];
    Recipe Other = Used;
    Other.Wanted.Pins.erase(Other.Wanted.Pins.begin() + Index);
    if (Shows(Other)) {
      Pins = Other.Wanted.Pins;
      continue;
    }
    const FreeValue Value = Space.Values.lookup(Leaf);
    const bool IsRead = !Value.IsTestedUnseen && !Value.IsComputed;
    Other = Used;
    // Test whether only the remainder matters. The tail then moves to the last
    // block, so choose the blocks afresh.
    Other.Wanted.Pins[Index].second += int64_t{3} << 12;
    Other.Visited.clear();
    if (IsRead && Number > 0 &&
        ((Value.Accepted.Low != Range().Low &&
          Value.Accepted.High <= Recipe().Largest) ||
         (Value.isProvidedFor() && Number % Value.ProvidedStep == 0 &&
          Number < 1 << 12 && Shows(Other))))
      continue;
    const std::string Name = Space.nameOf(Leaf);
    IsOfOneSize &= Needed.empty() && IsRead && Number > 0 && !Name.empty() &&
                   Value.Role == FreeValue::Extent;
    const bool IsOfGrid =
        llvm::any_of(Space.Context.Grid, [&, Own = Leaf](const Term *Size) {
          return anyTerm(Size, [&](const Term *T) { return T == Own; });
        });
    Needed.insert(!Name.empty() ? Name + " = " + std::to_string(Number)
                  : IsOfGrid    ? "a grid of size " + describeBlock(Grid)
                                : "a size of " + std::to_string(Number));
  }
  if (Needed.empty())
    return std::nullopt;
  return conditional(
      "it is never launched with values such as " + llvm::join(Needed, ", "),
      /*IsHazard=*/IsOfOneSize && !Found.Taint &&
          (isOfCollective(Found) || Found.Kind == Violation::SharedRace));
}

Grade Grader::grade(const Violation &Found, Recipe Used, const TrialRun &Made) {
  GradedGrid = Made.Setup.Grid;
  // Grading runs also look for other faults from undefined values, where that
  // is cheap.
  constexpr int64_t Cheap = 200000;
  Used.FollowsUndefined = Made.Result->Steps < Cheap ||
                          Found.Kind == Violation::UnwrittenRead ||
                          Found.Kind == Violation::AbsentSource;
  if (const std::optional<Grade> Milder =
          Used.IsCounterexample ? byCounterexample(Found, Used) : std::nullopt)
    return *Milder;
  if (Found.Kind == Violation::PastCount)
    return byBelief(Found, Used);
  if (std::optional<Grade> Milder = byExtent(Found, Used))
    return *Milder;
  if (std::optional<Grade> Milder = byLimit(Found, Used))
    return *Milder;
  const Grade InDoubt{Verdict::Undecided, doubtOf(Found.Taint)};
  if (Found.Taint & Approximate && Found.isRace() && mayBeElected(Found))
    return conditional("its data allows it");
  if (!Used.Forced.empty() && Found.Taint & Approximate)
    return byData(Found, Used).value_or(InDoubt);
  // The arguments of a device function may differ from thread to thread.
  const auto IsUpToCaller = [](const Event *E) {
    return E->Value->mentions(Term::Inputs) &&
           !E->Value->mentions(Term::Thread);
  };
  if (!Space.Of.Function->is(Symbol::Kernel) &&
      (Found.isRace() || Found.Kind == Violation::StaleRead) &&
      IsUpToCaller(Found.First.At) && IsUpToCaller(Found.Second.At))
    return conditional("its callers keep its threads apart");
  // The violation needs ragged sizes, and only divergence and shared races can
  // be hazards, so no more runs are needed.
  if (Used.Remainder && !isOfCollective(Found) &&
      Found.Kind != Violation::SharedRace)
    if (const std::optional<Grade> Milder = byRemainder(Found, Used, Made))
      return *Milder;
  std::optional<Grade> Hazard;
  using Test = std::function<std::optional<Grade>()>;
  for (const Test &By : std::initializer_list<Test>{
           [&] { return byData(Found, Used); },
           [&] { return byMovedSizes(Found, Used, Made); },
           [&] { return bySizes(Found, Used, Made); },
           [&] { return byOneSize(Found, Used); },
           [&] { return byBlock(Found, Used, Made); },
           [&] { return byRemainder(Found, Used, Made); }}) {
    const std::optional<Grade> Milder = By();
    if (Milder && !Milder->IsHazard)
      return *Milder;
    Hazard = Hazard ? Hazard : Milder;
  }
  if (Space.Of.IsTemplate && Found.Kind == Violation::GlobalRace &&
      Found.First.Block != Found.Second.Block &&
      !(Found.AddressTaint & Approximate) && Found.Taint & FromUnknownCode)
    return conditional("the code of its template arguments orders the blocks",
                       /*IsHazard=*/true);
  return Found.Taint & Approximate ? InDoubt : Hazard.value_or(Grade());
}

} // namespace cudatidy
