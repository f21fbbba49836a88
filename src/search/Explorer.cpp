#include "search/Explorer.h"

#include "exec/Benign.h"
#include "launch/Unseen.h"
#include "search/Beliefs.h"
#include "search/Obligations.h"
#include "search/Shapes.h"
#include "values/Origin.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {

namespace {

/// The step budgets for one kernel and for each of its launches, which --effort
/// multiplies.
constexpr int64_t KernelBudget = 8000000, LaunchBudget = 1000000;
/// The step budget for all instances of a template. Beyond it, or once one
/// instance has run out of steps, each further one gets a single short run.
constexpr int64_t TemplateBudget = 40000000;
/// What is added to a size to give it a ragged tail: one warp and a part of
/// another.
constexpr int64_t UsualRemainder = 37;

/// The state of a kernel's exploration, across its launches.
struct Progress {
  RunCache Runs;
  Uniformity &Facts;
  WrittenKernel &Written;
  AssumedLaunch Assumed;
  Beliefs Believed;
  int64_t Budget;
  Exploration Out = {};
  /// The index of each violation in Out.Found. The key is its kind, its events,
  /// and for a race whether it is within a warp or a block.
  std::map<std::tuple<Violation::Kinds, const Event *, const Event *, int>,
           size_t>
      Shown = {};

  void answer(Question Asked, Verdict Is) {
    Out[Asked].Is = std::max(Out[Asked].Is, Is);
  }
  void doubt(Question Asked, Limit Why) {
    answer(Asked, Verdict::Undecided);
    Out[Asked].Doubts.insert(Why);
  }
  void require(Question Asked, std::string Condition) {
    CUDA_TIDY_ASSERT(!Condition.empty());
    Out[Asked].add({Verdict::Conditional, {}, {std::move(Condition)}});
  }
  bool hasBudget() const { return Runs.Steps < Budget; }
};

/// Whether a race is between a restrict parameter and another pointer. It
/// counts for the verdict, and cuda-restrict-aliasing reports it at the launch.
bool breaksRestrict(const Violation &Found) {
  if (Found.Kind != Violation::GlobalRace)
    return false;
  const std::array Bases = {baseOf(Found.First.At->Value),
                            baseOf(Found.Second.At->Value)};
  return Bases[0] != Bases[1] && llvm::any_of(Bases, [](const Term *Base) {
           const Symbol *Named = declarationOf(*Base);
           return Named && Named->is(Symbol::Restrict);
         });
}

class LaunchExplorer {
public:
  /// A widened context omits the host's conditions. Its runs may be infeasible,
  /// so they can discharge obligations but give no findings.
  LaunchExplorer(Progress &Kernel, const LaunchContext &Context,
                 bool IsWidened = false)
      : Kernel(Kernel), IsWidened(IsWidened), Of(Kernel.Runs.Of),
        Watched(chooseWatches(Of, Context, Kernel.Facts, Kernel.Runs.Pool)),
        Code(Kernel.Runs.planFor(Watched, /*HasAllValues=*/false,
                                 Kernel.Believed.in(Context))),
        Space(Code, Context, Kernel.Runs.Pool),
        Owed(obligationsOf(Code, Space, Kernel.Facts)),
        Grades(Space, Kernel.Assumed.ShowsRow,
               [this](const Recipe &Other) -> const TrialRun & {
                 return trial(Other);
               }) {
    Usual.Block = Kernel.Assumed.Block;
    for (const Term *Length : Kernel.Assumed.RowLengths)
      if (!Context.Started)
        Space.Values[Length] = {FreeValue::BlockSize};
  }

  void run() {
    for (const Obligation &Each : Owed.All)
      Kernel.answer(Each.Asked, Verdict::Tested);
    if (Owed.WritesGlobal)
      Kernel.answer(Question::GlobalRaces, Verdict::Tested);
    if (Owed.HasUnsizedPointer)
      Kernel.require(Question::Bounds, EnoughMemory);
    for (const Question Asked :
         {Question::Barriers, Question::SharedRaces, Question::GlobalRaces})
      if (Owed.CallsUnseenCode)
        Kernel.require(Asked,
                       "the code that it calls, which is not seen, is right");
    if (Owed.All.empty() && Code.Items.empty())
      return noteLaunch();
    // The search for a block and cluster shape is not charged to the kernel.
    const int64_t Before = Kernel.Runs.Steps;
    if (Code.HasBarrierSteps || Code.UsesCluster) {
      const FittedShape Fit = fitShape(
          Space, Usual, [&](const Recipe &Other) { return trial(Other); });
      Usual = Fit.Wanted;
      if (Fit.IsInDoubt) {
        noteLaunch();
        return doubtAll(Limit::NoCluster);
      }
    }
    Kernel.Budget += Before < Kernel.Budget && !Kernel.Runs.IsShort
                         ? Kernel.Runs.Steps - Before
                         : 0;
    const TrialRun First = vary(Usual);
    if (First.Outcome == Solution::Impossible)
      return;
    Kernel.Out.IsRuledOut = false;
    if (First.Outcome != Solution::Found && !IsWidened) {
      LaunchContext Wider = Space.Context;
      Wider.Conditions.clear();
      return LaunchExplorer(Kernel, Wider, /*IsWidened=*/true).run();
    }
    if (First.Outcome != Solution::Found)
      return doubtAll(First.Outcome == Solution::OutOfSteps
                          ? Limit::Solver
                          : Limit::NoScenario);
    noteLaunch();
    tryAcceptedValues();
    if (!HasCounted)
      return doubtAll(Limit::FailedAssertion);
    // No run gets past the hang, so further runs are pointless.
    if (Kernel.Out[Question::Barriers].Is == Verdict::Fault && HasHung)
      return;
    splitThreads();
    // A template without an instance is undecided in any case.
    if (Of.IsTemplate)
      return;
    coverGuards();
    shortenCounts();
    outgrowArrays();
    repeatLoops();
    splitThreads();
    forceGuards();
    conclude();
  }

  void replay(const Counterexample &Failed, Question Asked) {
    Recipe Wanted = Usual;
    Wanted.IsCounterexample = true;
    Wanted.Visited = Failed.Blocks;
    for (const auto &[Leaf, Value] : Failed.Values)
      if (Space.Values.contains(Leaf) &&
          (Space.Context.Started ||
           Space.Values.lookup(Leaf).Role != FreeValue::BlockSize))
        Wanted.Wanted.Pins.emplace_back(Leaf, Value);
    // The counterexample's loaded values are not pinned. Equal ones make loaded
    // indices collide.
    for (const DataStyle Style : {DataStyle::Ascending, DataStyle::Sparse}) {
      Wanted.Data = Style;
      const TrialRun Made = trial(Wanted);
      if (!Made.isValid())
        return;
      for (const Violation &Each : Made.Result->Violations)
        if (questionOf(Each) == Asked && !(Each.Taint & Approximate))
          record(Each, Wanted, Made);
      if (!Made.Result->UsesData)
        return;
    }
  }

private:
  const TrialRun &trial(const Recipe &Wanted) {
    const auto [Known, IsNew] = Trials.try_emplace(Wanted.key());
    if (IsNew)
      Known->second = Kernel.Runs.run(Space, Watched, Wanted);
    return Known->second;
  }

  void noteLaunch() {
    Kernel.Out.IsRuledOut = false;
    if (const Event *Started = Space.Context.Started;
        Started && !llvm::is_contained(Kernel.Out.Launches, Started))
      Kernel.Out.Launches.push_back(Started);
  }

  /// Whether threads diverge at a test of their index and the arguments alone,
  /// with all other guards uniform. The divergence is then real even if those
  /// other guards were approximated.
  bool partsPlainly(const Violation &Found) {
    return isOfCollective(Found) && Found.Cause &&
           !Found.Cause->Condition->Loops &&
           Space.inFirstThread(Found.Cause->Condition) &&
           llvm::all_of(guardsOf(Found.First.At->Path), [&](const Guard *G) {
             return G == Found.Cause ||
                    Kernel.Facts
                        .of(G->Condition, Found.First.At->Operation.Threads)
                        .isUniform();
           });
  }

  void doubtAll(Limit Why) {
    for (const Obligation &Each : Owed.All)
      Kernel.doubt(Each.Asked, Why);
  }

  void record(Violation Found, const Recipe &Used, const TrialRun &Made) {
    if (Found.Taint & FromSkippedIterations && partsPlainly(Found))
      Found.Taint &= ~FromSkippedIterations;
    // Only the stored values tell whether a broken restrict promise changes a
    // result.
    if (breaksRestrict(Found) && !Made.Code->HasAllValues)
      Found.Taint |= NotComputed;
    else if (breaksRestrict(Found) && Found.IsSilent)
      return Kernel.require(
          Question::GlobalRaces,
          "the compiler makes no use of its broken restrict promise");
    const auto Key = std::tuple(
        Found.Kind, Found.First.At,
        Found.Kind == Violation::DynamicOverrun ? Space.Context.Started
                                                : Found.Second.At,
        Found.isRace()
            ? Found.isWithinWarp() + (Found.First.Block == Found.Second.Block)
            : 0);
    const bool VariesData =
        Used.Data != DataStyle::Ascending && Made.Result->UsesData;
    const auto Old = Kernel.Shown.find(Key);
    if ((Old != Kernel.Shown.end() &&
         (Kernel.Out.Found[Old->second].Condition.empty() || Used.Remainder ||
          Used.Wanted.Splits)) ||
        (Found.Taint & Approximate &&
         (Found.Kind == Violation::BarrierAfterReturn ||
          Found.Kind == Violation::StaleRead ||
          Found.Kind == Violation::Misaligned)) ||
        ((Used.Remainder || (VariesData && !Found.isMiscount()) ||
          Used.Wanted.Splits || Found.Taint & ~NotComputed ||
          (Used.Wanted.Pins.empty() && !isOfCollective(Found))) &&
         Contracts.count(Key)))
      return;
    // The run that computes stored values, to tell whether two racing stores
    // are equal. It prefers random data, as ascending data could make them
    // equal by chance.
    Recipe Exact = Used;
    Exact.WithValues = true;
    Exact.Data = Made.Result->UsesData ? Used.Data : DataStyle::Random;
    if (Found.Taint & NotComputed && Confirmed.count(Exact.key()))
      return;
    const auto Lines = std::tuple(
        Found.Kind, std::get<3>(Key), Kernel.Written.lineOf(*Found.First.At),
        Found.Second.At ? Kernel.Written.lineOf(*Found.Second.At) : 0);
    const auto Known = Kernel.Written.Contracts.find(Lines);
    if (Known != Kernel.Written.Contracts.end() &&
        (VariesData || !Used.Forced.empty() ||
         (Used.Remainder && !Used.OnlyProvidedFor)) &&
        questionOf(Found) != Question::Barriers) {
      Kernel.require(questionOf(Found), Known->second);
      return;
    }
    // Grading may exceed the budget, up to about twice its size.
    const bool CanGrade = Kernel.Runs.Steps < 2 * Kernel.Budget + LaunchBudget;
    Grade Given = CanGrade ? Grades.grade(Found, Used, Made)
                           : Grade{Verdict::Undecided, Limit::Simulation};
    if (IsWidened && (Given.Is == Verdict::Fault || Given.IsHazard))
      Given = {Verdict::Undecided, Limit::NoScenario};
    if (Found.Taint & NotComputed &&
        (Given.Is != Verdict::Conditional || Given.IsHazard)) {
      if (!Used.WithValues && Confirmed.insert(Exact.key()).second)
        attempt(Exact);
      return;
    }
    const Question Asked = questionOf(Found);
    if (Found.Kind != Violation::BarrierAfterReturn &&
        Found.Kind != Violation::StaleRead &&
        Found.First.At->Operation.Kind != Collective::Creation) {
      Given.Is == Verdict::Undecided ? Kernel.doubt(Asked, Given.Why)
                                     : Kernel.answer(Asked, Given.Is);
      if (Given.Is == Verdict::Conditional)
        Kernel.require(Asked, Given.Condition);
      if (Given.Cap)
        Kernel.Out.Outgrown.push_back(
            {*Given.Cap, Found.First.At, Found.Object, Space.Context.Started});
      if (!Given.Assertion.empty())
        Kernel.Out.Needs.insert(Given.Assertion);
    }
    if ((Given.Is != Verdict::Fault && !Given.IsHazard) ||
        breaksRestrict(Found)) {
      Contracts.insert(Key);
      if (Given.Is == Verdict::Conditional &&
          Found.Kind != Violation::StaleRead)
        Kernel.Written.Contracts.try_emplace(Lines, Given.Condition);
      return;
    }
    CUDA_TIDY_ASSERT(Given.Is != Verdict::Fault ||
                     !(Found.Taint & Approximate));
    Scenario Numbers(Space, Used);
    const unsigned Blocks =
        Made.Setup.Cluster[0] * Made.Setup.Cluster[1] * Made.Setup.Cluster[2];
    ShownViolation New{
        Found,
        &Of,
        {Space.Context.Started,
         describeLaunch(
             Space.Context.Started, Made.Setup.Grid, Made.Setup.Block,
             inputsOf({Found.Second.At, Found.First.At}),
             [&](const Term *Input) { return Numbers.valueOf(Input); }) +
             (Blocks > 1 ? ", in clusters of " + std::to_string(Blocks) : ""),
         Made.Setup},
        Given.Condition,
        Given.Assertion,
        Found.Kind == Violation::PastCount
            ? std::optional(
                  ShownItem{Code.Items[Found.Size],
                            Numbers.valueInHost(Code.Items[Found.Size].Count),
                            Space.nameOf(Code.Items[Found.Size].Count)})
            : std::nullopt};
    const Plan &Whole = Kernel.Runs.planFor(
        std::vector(Of.Events.size(), Watch::Address), /*HasAllValues=*/true);
    New.Shown.Code = Made.Code->shared_from_this();
    New.Shown.WholeCode = Whole.shared_from_this();
    New.Shown.WholeSetup = Numbers.setup(Whole);
    if (Kernel.Shown.try_emplace(Key, Kernel.Out.Found.size()).second)
      Kernel.Out.Found.push_back(New);
    else if (Given.Is == Verdict::Fault)
      Kernel.Out.Found[Kernel.Shown[Key]] = New;
  }

  /// Whether a run overruns shared memory, perhaps because its free sizes are
  /// too large.
  static bool outgrowsSharedMemory(const TrialRun &Made) {
    return Made.isValid() &&
           llvm::any_of(Made.Result->Violations, [](const Violation &Each) {
             return isOverrun(Each) && !Each.Taint &&
                    pointsToShared(Each.First.At->Value);
           });
  }

  static bool isCutShort(const TrialRun &Made) {
    return Made.isValid() && (Made.Result->Ending == RunResult::OutOfSteps ||
                              Made.Result->Lost & FromSkippedIterations);
  }

  void noteCoverage(const TrialRun &Made, const Recipe &Used) {
    Covered.push_back(Used);
    for (const auto &[Test, Path] : Made.Code->Paths) {
      if (Covered.size() == 1 && Made.Result->Guards[Path] & RunResult::Passed)
        PassedAtOnce.insert(Test);
      Sides[Test] |= Made.Result->Guards[Path];
      if (Made.Result->Guards[Path])
        FirstTested.try_emplace(Test, Covered.size() - 1);
    }
    Lost |= Made.Setup.Forced.empty() ? Made.Result->Lost : 0;
    HasHung |= llvm::any_of(Made.Result->Violations, [](const Violation &Each) {
      return Each.isMiscount();
    });
    llvm::set_union(Shortened, Made.Result->Shortened);
    llvm::set_union(Repeated, Made.Result->Repeated);
    for (const auto [Each, HasRun, Taint] :
         llvm::zip(Made.Code->Code, Made.Result->Ran, Made.Result->Taint)) {
      if (HasRun)
        Ran.insert(Each.Of);
      Approximated[Each.Of] |=
          Made.Setup.Forced.empty() ? Taint & Approximate : 0;
    }
  }

  /// Runs a recipe, and grades its violations.
  TrialRun attempt(Recipe Wanted) {
    if (!Kernel.hasBudget()) {
      doubtAll(Limit::Simulation);
      Kernel.Out.IsRuledOut = false;
      return {Solution::Impossible, nullptr, {}, nullptr, {}};
    }
    TrialRun Made = trial(Wanted);
    // An overrun masks other faults. Record it, and continue with smaller sizes
    // if those fit.
    if (Made.Largest > 0 && outgrowsSharedMemory(Made)) {
      for (const Violation &Each : Made.Result->Violations)
        if (isOverrun(Each))
          record(Each, Wanted, Made);
      Recipe Smaller = Wanted;
      for (const int64_t Limit : {1024, 256, 128, 64, 32, 16, 8, 4, 2}) {
        Smaller.Largest = Limit;
        if (Limit >= Made.Largest)
          continue;
        if (TrialRun Other = trial(Smaller);
            Other.isValid() && !outgrowsSharedMemory(Other)) {
          noteCoverage(Made, Wanted);
          std::tie(Made, Wanted) = std::pair(std::move(Other), Smaller);
          Usual.Largest = HasCounted ? Usual.Largest : Limit;
          break;
        }
      }
    }
    // Smaller sizes may let a run get to its end.
    Recipe Shorter = Wanted;
    for (Shorter.Longest = Made.Longest / 4;
         isCutShort(Made) && !HasCounted &&
         Shorter.Longest >= std::max<int64_t>(Made.Longest / 16, 2) &&
         Kernel.hasBudget();
         Shorter.Longest /= 4)
      if (TrialRun Other = trial(Shorter);
          Other.isValid() && !isCutShort(Other)) {
        for (const Violation &Each : Made.Result->Violations)
          record(Each, Wanted, Made);
        std::tie(Made, Wanted) = std::pair(std::move(Other), Shorter);
        Usual.Longest = Shorter.Longest;
      }
    if (!Made.isValid())
      return Made;
    HasCounted = true;
    if (Made.Result->Ending == RunResult::OutOfSteps)
      doubtAll(Limit::Simulation);
    for (const Obligation &Each :
         Made.IsAlone ? ArrayRef(Owed.All) : ArrayRef<Obligation>())
      if (Each.Asked == Question::GlobalRaces)
        Kernel.doubt(Each.Asked, Limit::Simulation);
    noteCoverage(Made, Wanted);
    for (const Violation &Each : Made.Result->Violations)
      record(Each, Wanted, Made);
    return Made;
  }

  /// Runs a recipe with round sizes, then with ragged sizes and other input
  /// data.
  TrialRun vary(Recipe Wanted) {
    TrialRun Made = attempt(Wanted);
    if (Made.Outcome != Solution::Found)
      return Made;
    Wanted.Largest = Usual.Largest;
    Wanted.Longest = Usual.Longest;
    Recipe Ragged = Wanted;
    Ragged.Remainder = UsualRemainder;
    const bool GuardsVectors = llvm::any_of(Space.Values, [](const auto &Each) {
      return Each.second.ProvidedStep > 1;
    });
    for (const bool OnlyProvidedFor : {true, false}) {
      Ragged.OnlyProvidedFor = OnlyProvidedFor;
      if (Space.has(FreeValue::Extent) &&
          (OnlyProvidedFor || Owed.Synchronises || GuardsVectors))
        attempt(Ragged);
    }
    Wanted.IsThorough = false;
    for (const DataStyle Style : {DataStyle::Scattered, DataStyle::Sparse}) {
      Wanted.Data = Style;
      if (Made.Result->UsesData)
        attempt(Wanted);
    }
    // A guard such as `i < neighbour` lets few threads pass if the loaded
    // indices are small, so try large ones.
    Recipe Other = Wanted;
    std::tie(Other.Data, Other.Seed) = std::pair(DataStyle::Scattered, 2);
    if (llvm::any_of(Owed.All, [](const Obligation &Each) {
          return expectsCollisions(*Each.At) && isScattered(Each.At->Value);
        }))
      attempt(Other);
    // Also run in reverse order, so that each thread takes a lock after another
    // has held it.
    Other = Wanted;
    std::tie(Other.Data, Other.IsReversed) =
        std::pair(DataStyle::Ascending, true);
    if (llvm::any_of(Code.Code, [](const Instruction &Each) {
          return Each.Waits && Each.Of->Kind == Event::Atomic &&
                 (Each.Of->Does == Event::ReplacesIfEqual ||
                  Each.Of->Does == Event::Replaces);
        }))
      attempt(Other);
    Wanted.Data = DataStyle::Preceding;
    if (Made.Result->UsesData &&
        llvm::any_of(Code.Loops, [](const PlanLoop &L) { return L.Polls; }))
      attempt(Wanted);
    return Made;
  }

  /// Runs every combination of values that the host's tests accept, if there
  /// are few; else the least and the greatest of each range.
  void tryAcceptedValues() {
    constexpr int64_t MaxCases = 64, Largest = 4096;
    std::vector<Aim> Cases(1), Corners;
    size_t Free = 0;
    for (const auto &[Leaf, Value] : Space.Values) {
      const Range Values{Value.Accepted.Low == Range().Low ? 1
                                                           : Value.Accepted.Low,
                         Value.Accepted.High};
      Free += Space.isUsed(Leaf) &&
              (Value.Role != FreeValue::Choice || !declarationOf(*Leaf) ||
               declarationOf(*Leaf)->Holds != Symbol::Address) &&
              !baseOf(Leaf)->is(Op::Allocation) && !Value.Accepted.isPoint();
      for (const int64_t Each :
           Space.isUsed(Leaf) ? ArrayRef(Value.Listed) : ArrayRef<int64_t>())
        Corners.emplace_back().Pins.emplace_back(Leaf, Each);
      if (Values.High > Largest || Values.Low < -Largest ||
          Values.Low >= Values.High || !Space.isUsed(Leaf))
        continue;
      if (static_cast<int64_t>(Cases.size()) * (Values.High - Values.Low + 1) >
          MaxCases * Kernel.Runs.Effort) {
        for (const int64_t End :
             {std::max<int64_t>(Values.Low, 1), Values.High})
          // A test that only repeats the GPU's limits on a block is no evidence
          // that a block of one thread is expected.
          if (End > 1 ||
              (Value.Accepted.Low > 0 && !(Leaf == Space.Context.Block[0] &&
                                           Values.High >= BlockShape().Limit)))
            Corners.emplace_back().Pins.emplace_back(Leaf, End);
        continue;
      }
      for (const Aim &Fewer : std::exchange(Cases, {}))
        for (int64_t Each = Values.Low; Each <= Values.High; ++Each)
          Cases.emplace_back(Fewer).Pins.emplace_back(Leaf, Each);
    }
    IsExhaustive = Free == Cases.front().Pins.size();
    Recipe Wanted = Usual;
    for (const Aim &Each : llvm::concat<Aim>(Cases, Corners)) {
      Wanted.Wanted = Each;
      if (!Each.Pins.empty())
        attempt(Wanted);
    }
  }

  /// The outermost guard on a path that no thread has passed, or null.
  const Guard *obstacleOn(const Guard *Path) const {
    const Guard *Outermost = nullptr;
    for (; Path; Path = Path->Outer)
      if (!Path->Repeats && Path->Kind != Guard::Assertion &&
          !(Sides.lookup(Path) & RunResult::Passed))
        Outermost = Path;
    return Outermost;
  }

  /// Whether a guard's outcome may change with the free values or the block
  /// index.
  bool isOpen(const Guard &Test) {
    const Term *Any = Kernel.Runs.Pool.varying(nullptr);
    bool Is = false;
    forEachLeaf(Space.inThread(Test.Condition, {Any, Any, Any}),
                [&](const Term *Leaf) { Is |= Leaf != Any; });
    return Is;
  }

  /// Tries to meet an aim, first by local search and then with the solver.
  /// Returns whether it is found to be infeasible.
  bool pursue(Aim To, llvm::function_ref<bool()> IsDone) {
    Recipe Wanted = Usual;
    for (const bool AsksSolver : {false, true}) {
      To.AsksSolver = AsksSolver;
      Wanted.Wanted = To;
      const Solution::Outcomes Outcome =
          (To.Splits ? attempt(Wanted) : vary(Wanted)).Outcome;
      if (IsDone() || AsksSolver)
        return !IsDone() && Outcome != Solution::Found &&
               Outcome != Solution::OutOfSteps;
    }
    return false;
  }

  void reach(const Event &E, const Guard &Obstacle) {
    const auto IsDone = [&] {
      return Sides.lookup(&Obstacle) & RunResult::Passed;
    };
    const bool IsOfData = !Space.inFirstThread(Obstacle.Condition);
    const bool IsInShortened = llvm::any_of(Shortened, [&](const Loop *L) {
      return L->Begin < &E - Of.Events.data() &&
             &E - Of.Events.data() < L->End &&
             Obstacle.Condition->Loops & L->bit();
    });
    // A shortened loop runs its first and last iterations, which cover both
    // outcomes of `i < n` but not of `i == 50`.
    const bool MayBeSkipped =
        IsInShortened && anyOperand(Obstacle.Condition, [](const Term *T) {
          return T->is(Op::Eq) && T->Loops;
        });
    // A guard on memory need not depend on input data: it may read a constant
    // table, or the kernel's own stores.
    const bool IsOnData = Sides.lookup(&Obstacle) & RunResult::OnData ||
                          anyOperand(Obstacle.Condition, [](const Term *T) {
                            return T->is(Op::Varying);
                          });
    if (IsExhaustive && !IsOnData && !MayBeSkipped &&
        !Obstacle.Condition->mentions(Term::Block)) {
      Dead.insert(&Obstacle);
      return;
    }
    Recipe Wanted = Usual;
    Wanted.Wanted.Path = &Obstacle;
    for (const unsigned Row : {128, 256, 512, 1024, 64, 32}) {
      Wanted.Block[0] = Row;
      if (!IsOfData && !IsDone() && Space.isBlockGuessed() &&
          Row * Wanted.Block[1] * Wanted.Block[2] <= Of.Shape.Limit &&
          !Obstacle.Condition->mentions(Term::Inputs) &&
          !Obstacle.Condition->Loops &&
          anyOperand(Obstacle.Condition,
                     [](const Term *T) { return T->is(Register::BlockDimX); }))
        attempt(Wanted);
    }
    if (IsDone())
      return;
    Wanted = Usual;
    if (!IsOfData && isOpen(Obstacle) && !pursue({&Obstacle}, IsDone) &&
        !IsDone() && !Obstacle.Condition->Loops)
      return;
    if (!IsOfData && !IsDone() && Obstacle.Condition->Loops &&
        Space.has(FreeValue::Extent)) {
      Wanted.Sizes = SizeStyle::Descending;
      attempt(Wanted);
    }
    if (!IsOfData || !IsOnData) {
      if (!MayBeSkipped &&
          (!IsOfData ||
           !Obstacle.Condition->mentions(Term::Inputs | Term::Memory) ||
           !Space.has(FreeValue::Extent)))
        Dead.insert(&Obstacle);
      if (!IsOfData)
        return;
    }
    Wanted.IsThorough = false;
    Wanted.Wanted.Path = Obstacle.Outer;
    Wanted.OthersHaveRun = Code.HasTickets;
    if (Wanted.OthersHaveRun)
      attempt(Wanted);
    Wanted.OthersHaveRun = false;
    for (const Guard *G : guardsOf(&Obstacle))
      if (G->Condition->mentions(Term::Memory) &&
          (!PassedAtOnce.contains(G) || !G->Condition->mentions(Term::Thread)))
        Wanted.Steered.push_back(G);
    if (!IsDone() && !Dead.contains(&Obstacle))
      attempt(Wanted);
    for (const DataStyle Style : {DataStyle::Large, DataStyle::Random}) {
      Wanted.Data = Style;
      if (!IsDone() && !Dead.contains(&Obstacle))
        attempt(Wanted);
    }
    Wanted.Data = DataStyle::Ascending;
    if (Recipe Larger = Wanted; !IsDone() && !Dead.contains(&Obstacle) &&
                                Space.has(FreeValue::Extent)) {
      Larger.Sizes = SizeStyle::Large;
      attempt(Larger);
    }
    Wanted.Data = DataStyle::Constant;
    for (; !IsDone() && !Dead.contains(&Obstacle) && ConstantRuns < 4;
         ++ConstantRuns) {
      Wanted.Seed = ConstantRuns;
      attempt(Wanted);
    }
  }

  /// Runs the accesses behind data-dependent guards as if all threads passed
  /// those guards. If that run is clean, there is no need to find data that
  /// does pass.
  void clearByForce() {
    Recipe Wanted = Usual;
    Wanted.IsThorough = false;
    llvm::DenseSet<const Guard *> Seen;
    for (const Obligation &Each : Owed.All)
      for (const Guard *G = Ran.contains(Each.At) ? nullptr : Each.At->Path;
           G && Seen.insert(G).second; G = G->Outer)
        if (G->Kind <= Guard::Exit && !(Sides.lookup(G) & RunResult::Passed) &&
            !G->Condition->Loops && !Space.inFirstThread(G->Condition))
          Wanted.Forced.push_back(G);
    if (Wanted.Forced.empty() || Owed.Synchronises || !Kernel.hasBudget())
      return;
    if (const TrialRun Made = trial(Wanted);
        Made.isWhole() && Made.Result->Violations.empty())
      noteCoverage(Made, Wanted);
  }

  /// Looks for runs that reach each obligation, and for runs that skip each
  /// barrier under a uniform guard.
  void coverGuards() {
    clearByForce();
    llvm::DenseSet<const Guard *> Tried;
    for (const Obligation &Each : Owed.All)
      while (const Guard *Obstacle =
                 Ran.contains(Each.At) ? nullptr : obstacleOn(Each.At->Path)) {
        if (!Tried.insert(Obstacle).second)
          break;
        reach(*Each.At, *Obstacle);
      }
    for (const Guard *Test : Owed.Optional)
      if ((Sides.lookup(Test) & ~RunResult::OnData) == RunResult::Passed &&
          isOpen(*Test))
        pursue({Test->Outer, Test},
               [&] { return Sides.lookup(Test) & RunResult::Failed; });
  }

  /// Runs with small counts, as a grid that is not computed from a count may
  /// have more threads than there are items.
  void shortenCounts() {
    llvm::SetVector<const Term *> Counts;
    for (const ItemBound &Each : Code.Items)
      if (!Each.IsOfGrid && !isComputed(Each.Count))
        Counts.insert(Each.Count);
    for (const Term *Count : Space.untestedCounts())
      Counts.insert(Count);
    Recipe Wanted = Usual;
    Wanted.IsThorough = false;
    for (const Term *Count : Counts) {
      Wanted.Wanted.Pins = {{Count, UsualRemainder}};
      tryBounds(Wanted);
    }
  }

  /// Runs with large sizes, as the usual small ones would overrun no fixed
  /// array.
  void outgrowArrays() {
    const auto Grows = [&](const Obligation &Each) {
      bool IsFree = false;
      if (Each.Asked == Question::Bounds &&
          baseOf(Each.At->Value)->is(Op::Variable) &&
          !baseOf(Each.At->Value)->symbol()->IsExtern)
        for (const Term *Input : sizesBehind(*Each.At))
          forEachLeaf(Space.Bound(Input), [&](const Term *Leaf) {
            const FreeValue Value = Space.Values.lookup(Leaf);
            IsFree |= Value.Role == FreeValue::Extent &&
                      Value.Accepted.High == Range().High;
          });
      return IsFree;
    };
    Recipe Wanted = Usual;
    Wanted.Sizes = SizeStyle::Large;
    Wanted.Largest = Wanted.Longest = Recipe().Largest;
    Wanted.IsThorough = Wanted.FollowsUndefined = false;
    if (llvm::any_of(Owed.All, Grows))
      tryBounds(Wanted);
  }

  /// Makes a run and records only its bounds violations, as its sizes may break
  /// the kernel's other preconditions.
  void tryBounds(const Recipe &Wanted) {
    if (!Kernel.hasBudget())
      return Kernel.doubt(Question::Bounds, Limit::Simulation);
    if (const TrialRun &Made = trial(Wanted); Made.isValid())
      for (const Violation &Each : Made.Result->Violations)
        if (questionOf(Each) == Question::Bounds)
          record(Each, Wanted, Made);
  }

  /// Tries larger sizes for loops that have run only once: a race between
  /// iterations needs two.
  void repeatLoops() {
    const auto IsLacking = [&](const Obligation &Each) {
      bool Is = false;
      for (const Guard *G = Each.At->Path; G; G = G->Outer)
        Is |= G->Repeats && G->Repeats->Test &&
              !Repeated.contains(G->Repeats) &&
              G->Repeats->Test->mentions(Term::Inputs | Term::Memory);
      return Is && Each.Asked == Question::SharedRaces && Ran.contains(Each.At);
    };
    Recipe Wanted = Usual;
    Wanted.Sizes = SizeStyle::Large;
    for (const DataStyle Style : {DataStyle::Ascending, DataStyle::Large}) {
      Wanted.Data = Style;
      if (!IsExhaustive && llvm::any_of(Owed.All, IsLacking))
        attempt(Wanted);
    }
  }

  /// Looks for values with which threads diverge before a collective.
  void splitThreads() {
    for (const SuspectSplit &Each : Owed.Splits) {
      const auto IsDone = [&] {
        return llvm::any_of(Kernel.Out.Found, [&](const Violation &Old) {
          return Old.First.At == Each.At && Old.Cause;
        });
      };
      if (!Ran.contains(Each.At) || IsDone() ||
          !Split.insert({Each.Cause, Each.Threads}).second)
        continue;
      Recipe Wanted = Usual;
      Wanted.Data = DataStyle::Random;
      if (isOpen(*Each.Cause))
        pursue({Each.At->Path, Each.Cause, Each.Threads}, IsDone);
      else if (Sides.lookup(Each.Cause) & RunResult::OnData)
        attempt(Wanted);
    }
  }

  /// Forces all threads through the guards that no data has passed. Such a run
  /// is approximate: it can discharge obligations, but shows no fault.
  void forceGuards() {
    llvm::DenseSet<const Guard *> Tried;
    for (bool Forces = true; Forces;) {
      // Each forced run is based on the first run that reached its guard.
      std::map<size_t, std::vector<const Guard *>> ByRun;
      for (const Obligation &Each : Owed.All)
        if (const Guard *Obstacle =
                Ran.contains(Each.At) ? nullptr : obstacleOn(Each.At->Path);
            Obstacle && !Dead.contains(Obstacle) &&
            Tried.insert(Obstacle).second)
          ByRun[FirstTested.lookup(Obstacle)].push_back(Obstacle);
      for (const auto &[Index, Obstacles] : ByRun) {
        Recipe Wanted = Covered[Index];
        Wanted.IsThorough = false;
        llvm::append_range(Wanted.Forced, Obstacles);
        attempt(Wanted);
      }
      Forces = !ByRun.empty();
    }
  }

  /// Marks as undecided the obligations that no run reached, or that rest on an
  /// approximation.
  void conclude() {
    for (const Obligation &Each : Owed.All) {
      const Guard *Obstacle =
          Ran.contains(Each.At) ? nullptr : obstacleOn(Each.At->Path);
      if (Lost && Each.Asked <= Question::SharedRaces &&
          (Lost & FromUnknownOrder || (!Obstacle && !Ran.contains(Each.At))))
        Kernel.doubt(Each.Asked, doubtOf(Lost));
      else if (Obstacle ? !Dead.contains(Obstacle)
                        : HasHung && !Ran.contains(Each.At))
        Kernel.doubt(Each.Asked, Limit::Unreached);
      else if (Ran.contains(Each.At) && Each.At->Kind == Event::OpaqueWrite)
        Kernel.doubt(Each.Asked, Limit::UnknownCode);
      else if (const Taints Taint =
                   Ran.contains(Each.At) ? Approximated.lookup(Each.At) : 0;
               Taint & ~FromSkippedIterations)
        Kernel.doubt(Each.Asked, doubtOf(Taint));
    }
  }

  Progress &Kernel;
  const bool IsWidened;
  const Trace &Of;
  const std::vector<Watch> Watched;
  const Plan &Code;
  LaunchSpace Space;
  const Obligations Owed;
  Grader Grades;
  Recipe Usual;
  /// The runs that have been repeated with all stored values computed.
  std::set<decltype(Usual.key())> Confirmed;
  std::map<decltype(Usual.key()), TrialRun> Trials;
  bool HasCounted = false, HasHung = false;
  /// RunResult::Lost, over all runs that force no guard.
  Taints Lost = 0;
  /// Whether every value that the launch leaves free has been run.
  bool IsExhaustive = false;
  unsigned ConstantRuns = 0;
  llvm::DenseMap<const Guard *, uint8_t> Sides;
  /// The runs that passed their assertions, and for each guard the index of the
  /// first that evaluated it.
  std::vector<Recipe> Covered;
  llvm::DenseMap<const Guard *, size_t> FirstTested;
  /// The guards that were passed in the first run, with the default data.
  llvm::DenseSet<const Guard *> PassedAtOnce;
  /// The guards, by scope, at which splitThreads has already sought divergence.
  llvm::DenseSet<std::pair<const Guard *, Scope>> Split;
  llvm::DenseSet<const Event *> Ran;
  llvm::DenseMap<const Event *, Taints> Approximated;
  llvm::DenseSet<const Loop *> Shortened, Repeated;
  /// The guards that no thread of this launch can pass.
  llvm::DenseSet<const Guard *> Dead;
  /// The violations that have turned out to be no findings.
  std::set<decltype(Progress::Shown)::key_type> Contracts;
};

} // namespace

Exploration explore(const Trace &Of, ArrayRef<LaunchContext> Contexts,
                    Uniformity &Facts, Terms &Pool, unsigned Effort,
                    WrittenKernel &Written) {
  const bool IsLate =
      Written.Steps >
      (Written.HasRunOut ? KernelBudget : TemplateBudget) * Effort;
  const bool HasPipeline = llvm::any_of(Of.Events, [](const Event &E) {
    return E.Takes && E.Takes->countsArrivals();
  });
  Progress Kernel{
      {Of, Pool, Effort, IsLate},
      Facts,
      Written,
      assumeLaunch(Of),
      Beliefs(Of, Pool),
      IsLate ? 1
             : ((KernelBudget * (HasPipeline ? 3 : 1)) +
                (LaunchBudget * static_cast<int64_t>(Contexts.size()))) *
                   Effort};
  Kernel.Out.IsRuledOut = true;
  for (const LaunchContext &Context : Contexts)
    LaunchExplorer(Kernel, Context).run();
  CUDA_TIDY_ASSERT(
      llvm::all_of(Kernel.Out.Answers, [](const KernelAnswer &Each) {
        return (Each.Is != Verdict::Undecided || !Each.Doubts.empty()) &&
               (Each.Is != Verdict::Conditional || !Each.Conditions.empty());
      }));
  Written.Steps += Kernel.Runs.Steps;
  Written.HasRunOut |= !Kernel.hasBudget();
  std::multimap<std::pair<const Event *, const Event *>, ShownViolation>
      InOrder;
  for (ShownViolation &Each : std::exchange(Kernel.Out.Found, {})) {
    const std::pair Place(Each.Second.At ? Each.Second.At : Each.First.At,
                          Each.First.At);
    InOrder.emplace(Place, std::move(Each));
  }
  llvm::append_range(Kernel.Out.Found, llvm::make_second_range(InOrder));
  return std::move(Kernel.Out);
}

void replay(const Counterexample &Failed, Question Asked, const Trace &Of,
            const LaunchContext &Context, Uniformity &Facts, Terms &Pool,
            unsigned Effort, Exploration &Into) {
  WrittenKernel Alone;
  Progress Kernel{
      {Of, Pool, Effort},   Facts, Alone, assumeLaunch(Of), Beliefs(Of, Pool),
      LaunchBudget * Effort};
  LaunchExplorer(Kernel, Context).replay(Failed, Asked);
  // The verdict was `tested`, and stays so unless the run shows a violation.
  const KernelAnswer &Shown = Kernel.Out[Asked];
  if (Shown.Is != Verdict::Fault && Shown.Is != Verdict::Conditional)
    return;
  Into[Asked].add({Shown.Is, {}, Shown.Conditions});
  for (ShownViolation &Each : Kernel.Out.Found)
    if (questionOf(Each) == Asked && Each.Kind != Violation::StaleRead &&
        Each.Kind != Violation::BarrierAfterReturn)
      Into.Found.push_back(std::move(Each));
}

} // namespace cudatidy
