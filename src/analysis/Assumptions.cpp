#include "analysis/Assumptions.h"

#include "analysis/Coverage.h"
#include "analysis/LaunchLimits.h"
#include "analysis/Verdicts.h"
#include "cuda/Spaces.h"
#include "ir/Spell.h"
#include "launch/Dependence.h"
#include "values/Origin.h"
#include "values/Range.h"

namespace cudatidy {

/// Whether a host condition may bound one of the Own values by an unknown
/// limit, as `if (bytes <= properties.sharedMemPerBlock)` does.
static bool mayBound(const Term *Condition, const FreeValues &Own,
                     Terms &Pool) {
  const auto IsOwn = [&](const Term *T) { return Own.contains(T); };
  const auto IsForeign = [&](const Term *T) {
    return !T->isOperator() && !T->is(Op::Const) && !IsOwn(T);
  };
  return llvm::any_of(conjunctsOf(Condition, Pool), [&](const Term *Each) {
    const Term *Test = Each->is(Op::Not) ? Each->A : Each;
    if (Test->is(Op::Lt))
      return anyOperand(Each == Test ? Test->A : Test->B, IsOwn) &&
             anyOperand(Each == Test ? Test->B : Test->A, IsForeign);
    return anyOperand(Test, [&](const Term *T) {
      return T->is(Op::Unknown) && anyTerm(T, IsOwn);
    });
  });
}

/// Whether the host's conditions let a size exceed a limit while it fits an
/// `int`.
static bool mayExceed(const Term *Size, const Term *Limit,
                      const LaunchContext &Context, Terms &Pool) {
  FreeValues Own;
  // The `p` of `p ? p->rows : 0` is no size.
  forEachTerm(Size, [&](const Term *T) {
    if (T->is(Op::Eq) && T->B->isConst(0) && !isComputed(T->A))
      return false;
    if (!isComputed(T))
      Own.insert(T);
    return isComputed(T);
  });
  if (Own.empty() || llvm::any_of(Context.Conditions, [&](const Term *Each) {
        return mayBound(Each, Own, Pool);
      }))
    return false;
  InputChooser Numbers(Pool, [](const Term &, unsigned) { return 256; });
  const auto Holds = [&](const Term *Each) {
    return Numbers.require(Each) ||
           Numbers.requireBySolver(Each) == Solution::Found;
  };
  for (const Term *Leaf : llvm::to_vector(Own))
    if (const Symbol *Named = declarationOf(*Leaf);
        Named && Named->holdsInteger() && Named->Type.Bits < 32)
      Holds(Pool.binary(
          Op::Lt, Leaf,
          Pool.constant(int64_t{1} << (Named->Type.Bits - Named->Type.Signed)),
          {64, false}));
  return llvm::all_of(
             Context.Conditions,
             [&](const Term *Each) { return Holds(Each) || !isExact(Each); }) &&
         Holds(Pool.binary(Op::Lt, Limit, Size)) &&
         Numbers.valueOf(Size) <= INT32_MAX;
}

/// The `rows * cols` of `(rows * cols + 15) / 16`.
static const Term *coreOf(const Term *Size) {
  SmallVector<const Term *> Leaves;
  forEachLeaf(Size, [&](const Term *Leaf) { Leaves.push_back(Leaf); });
  if (Leaves.size() == 1)
    return Leaves.front();
  while (Size->is(Op::Cast) ||
         (Size->isBinary() &&
          (Size->A->is(Op::Const) || Size->B->is(Op::Const))) ||
         (Size->is(Op::Apply) && isComputed(Size) && Size->A &&
          (!Size->B || Size->B->isRealConstant())))
    Size = Size->A->is(Op::Const) ? Size->B : Size->A;
  return Size;
}

/// Names the value that Size is computed from, and finds its greatest value
/// within the limit. Returns false if no `int` exceeds the limit.
static bool describe(Assumption &Made, const Term *Size, Terms &Pool) {
  const Term *Core = coreOf(Size), *Variable = Pool.unknown();
  const Term *Of = Pool.substitute(
      Size, [&](const Term *T) { return T == Core ? Variable : nullptr; });
  const auto Exceeds = [&](int64_t Value) {
    return InputChooser(Pool, [&](const Term &, unsigned) {
             return Value;
           }).valueOf(Of) > Made.Limit;
  };
  int64_t Fits = 0, Fails = 1;
  for (; !Exceeds(Fails); Fails *= 2)
    if ((Fits = Fails) > INT32_MAX / 2)
      return false;
  while (Fails - Fits > 1)
    (Exceeds((Fits + Fails) / 2) ? Fails : Fits) = (Fits + Fails) / 2;
  Made.Greatest = Fits;
  Made.Name = Fits > 0 ? spell(Core).value_or("") : "";
  Made.Size = Made.Name.empty() ? nullptr : Core;
  return true;
}

static std::vector<Assumption> limitsOf(const Event &Started, Program &Unit) {
  Terms &Pool = Unit.terms();
  const Launch &Start = *Started.Start;
  const FunctionDecl *Kernel = functionOf(Start.Kernel);
  const std::vector<LaunchContext> Contexts = contextsOf(Started, Unit);
  std::vector<Assumption> All;
  const LaunchContext Own{&Started, Start.Grid, Start.Block,
                          {},       {},         Start.SharedBytes};
  const auto Check = [&](Assumption Made, auto SizeOf) {
    // The result of an unknown call may be the GPU's own limit, or chosen to
    // fit.
    const auto IsOpen = [&](const LaunchContext &Context) {
      const Term *Size = SizeOf(Context);
      return !isLimitedByProgram(Size) &&
             (Made.Kind == Assumption::GridSize
                  ? !anyOperand(Size,
                                [](const Term *T) { return T->is(Op::Min); })
                  : isExact(Size)) &&
             mayExceed(Size, Pool.constant(Made.Limit), Context, Pool);
    };
    if (llvm::any_of(Contexts, IsOpen) && describe(Made, SizeOf(Own), Pool))
      All.push_back(std::move(Made));
  };
  for (const unsigned Axis : {1, 2})
    Check({Assumption::GridSize, MaxGridRows, Axis},
          [&](const LaunchContext &C) { return C.Grid[Axis]; });
  const int64_t Bound = Kernel ? launchBound(*Kernel) : 0;
  Check({Bound ? Assumption::LaunchBounds : Assumption::Threads,
         Bound ? Bound : MaxThreads},
        [&](const LaunchContext &C) { return threadsIn(C.Block, Pool); });
  Check({Assumption::BlockDepth, MaxDepth},
        [&](const LaunchContext &C) { return C.Block[2]; });
  if (Kernel && Kernel->hasBody() && !isLibrary(*Kernel) &&
      !Kernel->isDependentContext() && Unit.isAnalysed(*Kernel) &&
      !Start.SharedBytes->is(Op::Const) && Start.Kind < LaunchKind::Driver &&
      !mayOptIn(*Start.Kernel, Unit))
    Check({Assumption::SharedBytes,
           MaxSharedBytes - staticSharedBytes(Unit.launchedTrace(*Kernel))},
          [&](const LaunchContext &C) { return C.SharedBytes; });
  if (Start.IsCooperative == true && Start.Kind != LaunchKind::Graph)
    Check({Assumption::Cooperative, MaxGridRows},
          [&](const LaunchContext &C) { return C.Grid[0]; });
  return All;
}

/// The launch's own argument for one of the kernel's parameters; else null.
static const Term *argumentFor(StringRef Name, const Event &Started,
                               const Trace &Kernel) {
  for (const auto [Own, Given] :
       llvm::zip(Kernel.Frames.front().Arguments, Started.Start->Arguments))
    if (Own->symbol()->name() == Name && spell(Given) && !Given->is(Op::Const))
      return Given;
  return nullptr;
}

llvm::MapVector<const Event *, std::vector<Assumption>>
findAssumptions(Program &Unit) {
  Terms &Pool = Unit.terms();
  llvm::MapVector<const Event *, std::vector<Assumption>> All;
  for (const Trace *Host : Unit.launchers())
    for (const Event &E : Host->Events)
      if (E.Kind == Event::Launched && !Host->IsTemplate)
        All[&E] = limitsOf(E, Unit);
  for (const Trace *Kernel : Unit.kernelTraces()) {
    const auto Add = [&](const Event *Started, Assumption Made) {
      if (!Started || Started->Site->IsStored)
        Started = nullptr;
      Made.Size = Started ? argumentFor(Made.Name, *Started, *Kernel) : nullptr;
      Made.Name = Made.Size ? spell(Made.Size).value_or("") : Made.Name;
      std::vector<Assumption> &Own = All[Started];
      const auto Old = llvm::find_if(Own, [&](const Assumption &Each) {
        return Each.Kind == Made.Kind && Each.Name == Made.Name &&
               (Started || Each.Object == Made.Object);
      });
      if (Old == Own.end())
        Own.push_back(std::move(Made));
      else if (Made.Greatest < Old->Greatest)
        *Old = std::move(Made);
    };
    for (const OutgrownArray &Each : explorationOf(*Kernel, Unit).Outgrown)
      Add(Each.Started, {Assumption::Array, 0, 0, nullptr, Each.Name,
                         Each.Greatest, Each.Array, Each.Access->Site});
    for (const Coverage &Each : coverageOf(*Kernel, Unit))
      if (const int64_t Most = Ranges({}).of(Each.Covered).High;
          Most > 0 && Most < INT32_MAX && isLimitedByProgram(Each.Blocks) &&
          Each.Items == InHostTerms(Each.Context, Pool)(Each.Limit) &&
          mayExceed(Each.Items, Pool.constant(Most), Each.Context, Pool))
        Add(Each.Context.Started,
            {Assumption::Coverage, Most, 0, nullptr, inputName(*Each.Limit),
             Most, Kernel->Function, Each.Test->Site});
  }
  All.remove_if([](const auto &Each) { return Each.second.empty(); });
  return All;
}

} // namespace cudatidy
