#include "obligations/Prover.h"

#include "launch/Unseen.h"
#include "obligations/Steps.h"
#include "values/Origin.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

/// The step budgets for all proofs of a kernel's instances and for one Z3
/// query, before they are scaled.
constexpr int64_t StepsOfKernel = 400000, StepsOfQuestion = 100000;
/// The same for encoding the queries about one instance.
constexpr int64_t StepsToEncode = 2000000;

/// Events whose effects the proofs do not model.
static Outcome findUnmodelled(const Trace &Of) {
  llvm::DenseSet<const Term *> Changed;
  for (const Event &E : Of.Events)
    if (E.Kind == Event::Write || E.Kind == Event::Atomic)
      Changed.insert(baseOf(E.Value));
  llvm::DenseMap<const Term *, const Guard *> LoopOfRead;
  for (const Event &E : Of.Events) {
    // The tracer reuses a struct or a pointer that was loaded before a loop,
    // even if the kernel writes that memory.
    if (E.Kind == Event::Read && E.Result &&
        Changed.contains(baseOf(E.Value)) &&
        LoopOfRead.try_emplace(E.Result, iterationOf(E.Path)).first->second !=
            iterationOf(E.Path))
      return Obstacle{Obstacle::UnknownCode, &E};
    if (E.Takes || E.IsAsync || E.Operation.Kind == Collective::Handshake ||
        (E.isAccess() && anyTerm(E.Value, [](const Term *T) {
           return T->is(Op::Offset) && T->stride() == int64_t{1} << RankShift;
         })))
      return Obstacle{Obstacle::Pipeline, &E};
    if (E.Kind == Event::OpaqueCall || E.Kind == Event::Launched)
      return Obstacle{Obstacle::UnknownCode, &E};
  }
  return std::nullopt;
}

static Outcome attempt(Question Asked, const Subject &In) {
  if (Asked == Question::Barriers)
    return proveConvergence(In);
  if (Asked >= Question::Bounds)
    return Asked == Question::Bounds ? proveBounds(In) : proveAlignment(In);
  const bool OfShared = Asked == Question::SharedRaces;
  Outcome Left = proveBlockConvergence(In);
  Left = Left ? Left : proveRaceFreedom(In, OfShared);
  return Left || !OfShared ? Left : proveWritten(In);
}

/// Makes the operands that vary in a sampled host loop unconstrained, as only a
/// few iterations have contexts.
static LaunchContext forAllIterations(LaunchContext Context, const Trace &Of,
                                      Terms &Pool) {
  const LaunchContext Unseen = unseenContext(Of, Pool);
  if (Context.HasSampledSizes)
    std::tie(Context.Grid, Context.Block) = std::tie(Unseen.Grid, Unseen.Block);
  for (const unsigned Position : Context.Sampled) {
    const Term *&Own = Context.Arguments[Position];
    const Symbol *Parameter = Unseen.Arguments[Position]->parameter();
    Own = !Parameter || Parameter->Holds == Symbol::Address
              ? Pool.rawOffset(baseOf(Own), Pool.unknown(), 1)
              : Unseen.Arguments[Position];
  }
  for (const unsigned Position : Context.SampledTests)
    Context.Conditions[Position] = Pool.constant(1);
  return Context;
}

/// The default premises: no negative size, the block that the code is written
/// for, and a grid of 1 on each axis whose blockIdx is unused.
static Premises usualPremises(const Trace &Of, const LaunchContext &Context) {
  llvm::DenseSet<const Term *> Seen;
  std::set<Register> Used;
  const auto Add = [&](const Term *Root) {
    forEachTerm(Root, [&](const Term *T) {
      if (T->is(Op::Special))
        Used.insert(T->reg());
      return Seen.insert(T).second;
    });
  };
  for (const Event &E : Of.Events) {
    Add(E.Value);
    Add(E.Stored);
    for (const Guard *G = E.Path; G; G = G->Outer)
      Add(G->Condition);
  }
  Premises Usual{/*HasNaturalSizes=*/true, assumeLaunch(Of).Block};
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    // Assume nothing about a size that the host computes.
    if (!Context.Block[Axis]->is(Op::Special) || Of.Shape.Size[Axis])
      Usual.Block[Axis] = 0;
    Usual.Grid[Axis] = Context.Grid[Axis]->is(Op::Special) &&
                       !Used.count(onAxis(Register::BlockX, Axis));
  }
  return Usual;
}

static std::set<std::string> contractOf(const Premises &Given) {
  std::set<std::string> All;
  if (Given.HasNaturalSizes)
    All.insert("no size is negative");
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    for (const auto &[First, Size] :
         {std::pair(Register::BlockDimX, Given.Block[Axis]),
          {Register::GridDimX, Given.Grid[Axis]}})
      if (Size)
        All.insert(registerName(onAxis(First, Axis)).str() +
                   " == " + std::to_string(Size));
  return All;
}

Prover::Prover(const Trace &Of, Uniformity &Facts, Terms &Pool, unsigned Scale,
               bool IsThorough, int64_t Spent, llvm::raw_ostream *Log)
    : Of(Of), Facts(Facts), Pool(Pool), Scale(Scale), IsThorough(IsThorough),
      Spent(Spent), Log(Log), Unmodelled(findUnmodelled(Of)) {}

Prover::~Prover() = default;

SolverBudget &Prover::budget() {
  if (!Budget) {
    Budget = std::make_unique<SolverBudget>();
    Budget->Left = (StepsOfKernel * Scale) - Spent;
    Budget->ForOneQuestion = StepsOfQuestion * std::min(Scale, 10U);
    Budget->LeftToEncode = StepsToEncode * Scale;
    Budget->MaxProducts = Scale > 1 ? 60 : 30;
  }
  return *Budget;
}

int64_t Prover::steps() const {
  return Budget ? (StepsOfKernel * Scale) - Budget->Left : Spent;
}

bool Prover::rulesOutOverflow(const LaunchContext &Context) {
  const LaunchContext General = forAllIterations(Context, Of, Pool);
  Notes Taken{Log};
  return !proveNoOverflow({Of, General, Facts, Pool, budget(), Taken});
}

Proof Prover::prove(Question Asked, const LaunchContext &Context,
                    bool MayHavePremises) {
  if (Unmodelled)
    return {Unmodelled};
  const bool IsSampled = Context.HasSampledSizes || !Context.Sampled.empty();
  if (IsSampled && Asked == Question::Bounds && Context.SharedBytes &&
      (!Context.Extents.empty() || !Context.SharedBytes->isConst(0)))
    return {Obstacle{Obstacle::HostLoop}};
  const LaunchContext General = forAllIterations(Context, Of, Pool);
  Notes Taken{Log, /*WantsExample=*/IsThorough};
  Subject In{Of, General, Facts, Pool, budget(), Taken};
  const auto Attempt = [&] {
    if (const std::set<std::string> Given = contractOf(In.Given); Log)
      *Log << "    assuming "
           << (Given.empty() ? "nothing" : llvm::join(Given, " and ")) << '\n';
    return attempt(Asked, In);
  };
  // Start with all premises and drop those that the proof does not need. The
  // rest are the contract.
  if (MayHavePremises)
    In.Given = usualPremises(Of, Context);
  if (const Outcome Left = Attempt())
    return {Left, {}, false, std::move(Taken.Example)};
  Taken.WantsExample = false;
  std::set<std::set<std::string>> Tried;
  const auto TryWithout = [&](llvm::function_ref<void(Premises &)> Drop) {
    const Premises Before = In.Given;
    Drop(In.Given);
    if (const std::set<std::string> Fewer = contractOf(In.Given);
        Fewer != contractOf(Before) &&
        (!Tried.insert(Fewer).second || Attempt()))
      In.Given = Before;
  };
  TryWithout([](Premises &Given) { Given = {}; });
  TryWithout([](Premises &Given) { Given.HasNaturalSizes = false; });
  TryWithout([](Premises &Given) {
    for (unsigned &Size : Given.Block)
      Size = Size == 1;
  });
  TryWithout([](Premises &Given) { Given.Grid = {}; });
  std::set<std::string> Contract = contractOf(In.Given);
  if (Asked == Question::Bounds && !Context.SharedBytes &&
      llvm::any_of(Of.Events, [&](const Event &E) {
        return E.isAccess() && !targetOf(E.Value, In)->Object;
      }))
    Contract.insert("it gets enough dynamic shared memory");
  return {std::nullopt, Contract, Taken.HasArithmetic};
}

} // namespace cudatidy
