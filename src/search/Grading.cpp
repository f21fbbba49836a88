#include "search/Grading.h"

#include "exec/Benign.h"
#include "search/Obligations.h"
#include "values/Origin.h"

namespace cudatidy {

Question questionOf(const Violation &Found) {
  return isOfCollective(Found) ? Question::Barriers
         : Found.Kind == Violation::SharedRace ||
                 Found.Kind == Violation::UnwrittenRead
             ? Question::SharedRaces
         : Found.Kind == Violation::GlobalRace ||
                 Found.Kind == Violation::StaleRead
             ? Question::GlobalRaces
         : Found.Kind == Violation::Misaligned ? Question::Alignment
                                               : Question::Bounds;
}

Limit doubtOf(Taints Rests) {
  return Rests & FromUnknownOrder  ? Limit::UnknownOrder
         : Rests & FromUnknownCode ? Limit::UnknownCode
                                   : Limit::SkippedIterations;
}

static Grade conditional(std::string Condition, bool IsHazard = false) {
  return {Verdict::Conditional, {}, std::move(Condition), IsHazard};
}

/// Whether a run gets to the violation's events, and does not show it.
bool Grader::clears(const Recipe &Other, const Violation &Found,
                    bool MustReach) {
  const TrialRun Made = Try(Other);
  return Made.isWhole() &&
         (!MustReach ||
          (Made.ran(Found.First.At) && Made.ran(Found.Second.At))) &&
         llvm::none_of(Made.Result->Violations, [&](const Violation &Each) {
           return Each.Kind == Found.Kind &&
                  std::minmax(Each.First.At, Each.Second.At) ==
                      std::minmax(Found.First.At, Found.Second.At);
         });
}

/// Whether a part of an address is its block's alone, as in
/// `table[first[blockIdx.x] + x]`.
static bool hasPartOfBlock(const Term *Address) {
  LinearForm Form;
  Form.add(Address);
  return llvm::any_of(Form.Multiples, [](const auto &Each) {
    return (Each.first->mentions(Term::Block) || Each.first->Loops) &&
           !Each.first->mentions(Term::Thread);
  });
}

/// Ordinary data splits a test and fills the bins of a histogram. But it may
/// well stay within bounds, be a permutation, or let just one thread pass.
std::optional<Grade> Grader::byData(const Violation &Found, Recipe Used) {
  const Grade OnData = conditional("its data allows it");
  if (!(Found.Rests & FromData) || isOfCollective(Found) ||
      Found.Kind == Violation::StaleRead)
    return std::nullopt;
  if (!Found.isRace())
    return Found.Kind == Violation::Misaligned && !(Found.OfAddress & FromData)
               ? std::nullopt
               : std::optional(OnData);
  const Event &A = *Found.First.At, &B = *Found.Second.At;
  const bool IsOneBlock = Found.First.Block == Found.Second.Block;
  if (A.Value == B.Value && (IsOneBlock || !hasPartOfBlock(A.Value)) &&
      (expectsCollisions(A) || expectsCollisions(B) ||
       (A.Kind == Event::Atomic && B.Kind == Event::Atomic)))
    return std::nullopt;
  const bool BothWrite = A.Kind == Event::Write && B.Kind == Event::Write;
  // An index may lead anywhere in global memory, unless it is into a row that
  // its block has just filled.
  if (Found.Kind == Violation::GlobalRace && Found.OfAddress & FromData &&
      !(IsOneBlock &&
        (A.Value == B.Value ||
         (BothWrite && !isScattered(A.Value) && isScattered(B.Value)))))
    return OnData;
  // Data may elect the one thread that writes.
  const auto IsElected = [](const Event &E) {
    bool Is = false;
    for (const Guard *G = E.Path; G; G = G->Outer)
      Is |= G->Kind != Guard::Assertion && isScattered(G->Condition);
    return Is;
  };
  const bool MayBeElected =
      (BothWrite || (A.Path == B.Path && A.Value == B.Value)) &&
      (IsElected(A) || IsElected(B));
  for (const DataStyle Style :
       {DataStyle::Ascending, DataStyle::Scattered, DataStyle::Sparse}) {
    Used.Data = Style;
    Used.Seed = 0;
    if ((Style != DataStyle::Sparse || MayBeElected) &&
        clears(Used, Found, !MayBeElected || Style != DataStyle::Ascending))
      return OnData;
  }
  return std::nullopt;
}

std::optional<Grade> Grader::bySizes(const Violation &Found, Recipe Used,
                                     const TrialRun &Made) {
  if (Made.Largest == 0 || Found.Kind == Violation::StaleRead)
    return std::nullopt;
  Recipe Other = Used;
  for (const SizeStyle Style : {SizeStyle::Equal, SizeStyle::Ascending,
                                SizeStyle::Descending, SizeStyle::OfBlock}) {
    Other.Sizes = Style;
    Other.Largest = Style == SizeStyle::Equal ? Recipe().Largest : Used.Largest;
    if (clears(Other, Found))
      return conditional("its sizes fit each other");
  }
  Other = Used;
  for (Other.Largest = 256; isOverrun(Found) && Other.Largest > 0;
       Other.Largest /= 4)
    if (Other.Largest < Made.Largest && clears(Other, Found))
      return conditional("its sizes stay below a limit");
  Other = Used;
  Other.Sizes = SizeStyle::Large;
  if (Found.Kind == Violation::Misaligned && clears(Other, Found))
    return conditional("its sizes keep its rows aligned");
  // In `row * (n + 1)`, it may be the sum that is round.
  Other = Used;
  Other.Sizes = SizeStyle::Descending;
  Other.Remainder = -1;
  if (Found.Kind == Violation::Misaligned && Used.Remainder == 0 &&
      clears(Other, Found))
    return conditional("its sizes keep its rows aligned");
  return std::nullopt;
}

/// Sizes that are free of each other here may be tied where they come from, as
/// a row's length and its pitch are.
std::optional<Grade> Grader::byOneSize(const Violation &Found, Recipe Used) {
  if (isOfCollective(Found) || Found.Kind == Violation::StaleRead ||
      Found.Kind == Violation::Misaligned)
    return std::nullopt;
  llvm::SmallSetVector<const Term *, 8> Leaves;
  const auto Add = [&](const Term *Leaf) {
    const FreeValue Value = Space.Values.lookup(Leaf);
    if (Value.Role <= FreeValue::GridSize &&
        Value.Role != FreeValue::BlockSize &&
        Value.Accepted.High == Range().High &&
        !(Used.Remainder && Value.IsProvidedFor))
      Leaves.insert(Leaf);
  };
  for (const Term *Input : inputsOf({Found.First.At, Found.Second.At}))
    forEachLeaf(Space.Bound(Input), Add);
  for (const Term *Size : Space.Context.Grid)
    forEachLeaf(isOverrun(Found) && Space.Context.Started ? Size : nullptr,
                Add);
  for (const Term *Leaf : Leaves)
    for (const int64_t Factor : {16, 0}) {
      Used.Scaled = {Leaf, Factor};
      if ((Factor ? Leaves.size() > 1 : isOverrun(Found)) &&
          clears(Used, Found))
        return conditional("its sizes fit each other");
    }
  return std::nullopt;
}

/// For a violation that round sizes do not show.
std::optional<Grade> Grader::byRemainder(const Violation &Found, Recipe Used,
                                         const TrialRun &Made) {
  const bool IsOfLoop =
      Found.Cause && iterationOf(Found.First.At->Path) &&
      Found.Cause->Cause == iterationOf(Found.First.At->Path)->Cause;
  const Term *Named = nullptr;
  bool IsTestedUnseen = false;
  for (const Term *Input : inputsOf({Found.First.At, Found.Second.At}))
    forEachLeaf(Space.Bound(Input), [&](const Term *Leaf) {
      const bool IsMoved =
          llvm::is_contained(Made.Ragged, Leaf) || Used.Wanted.Splits;
      Named = Named || !IsMoved ? Named : Input;
      IsTestedUnseen |= IsMoved && Space.Values.lookup(Leaf).IsTestedUnseen;
    });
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
  int64_t Multiple = 2;
  for (Used.Remainder = Multiple; Multiple < 1024 && !clears(Used, Found);
       Used.Remainder = Multiple)
    Multiple *= 2;
  return conditional(
      (Named ? "'" + inputName(*Named) + "'" : "each size") +
          " is a multiple of " + std::to_string(Multiple),
      Named && (isOfCollective(Found) || Found.Kind == Violation::SharedRace));
}

/// Whether a run takes these Sides of each test that another one does.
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

/// The block is only a guess. If the kernel is right in another one that leaves
/// none of its tests idle, it is written for that.
std::optional<Grade> Grader::byBlock(const Violation &Found, Recipe Used,
                                     const TrialRun &Made) {
  if (!Space.isBlockGuessed())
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
    const TrialRun Other = Try(Used);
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
          return !Each.Rests && Each.Kind != Violation::BarrierAfterReturn &&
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
    if (!IsIdle && !HasOtherFault)
      return conditional(Shape);
    if (!Result && !HasOtherFault)
      Result = conditional(Shape, isOfCollective(Found) || Found.isRace());
  }
  return Result;
}

Grade Grader::grade(const Violation &Found, const Recipe &Used,
                    const TrialRun &Made) {
  const Grade InDoubt{Verdict::Undecided, doubtOf(Found.Rests)};
  if (!Used.Forced.empty() && Found.Rests & Approximate)
    return byData(Found, Used).value_or(InDoubt);
  // What a device function is given may differ from thread to thread.
  const auto IsUpToCaller = [](const Event *E) {
    return E->Value->mentions(Term::Inputs) &&
           !E->Value->mentions(Term::Thread);
  };
  if (!Space.Of.Function->is(Symbol::Kernel) && Found.isRace() &&
      IsUpToCaller(Found.First.At) && IsUpToCaller(Found.Second.At))
    return conditional("its callers keep its threads apart");
  std::optional<Grade> Hazard;
  for (unsigned Step = 0; Step < 5; ++Step) {
    const std::optional<Grade> Milder = Step == 0   ? byData(Found, Used)
                                        : Step == 1 ? bySizes(Found, Used, Made)
                                        : Step == 2 ? byOneSize(Found, Used)
                                        : Step == 3
                                            ? byBlock(Found, Used, Made)
                                            : byRemainder(Found, Used, Made);
    if (Milder && !Milder->IsHazard)
      return *Milder;
    Hazard = Hazard ? Hazard : Milder;
  }
  if (Space.Of.IsTemplate && Found.Kind == Violation::GlobalRace &&
      Found.First.Block != Found.Second.Block &&
      !(Found.OfAddress & Approximate) && Found.Rests & FromUnknownCode)
    return conditional("the code of its template arguments orders the blocks",
                       /*IsHazard=*/true);
  return Found.Rests & Approximate ? InDoubt : Hazard.value_or(Grade());
}

} // namespace cudatidy
