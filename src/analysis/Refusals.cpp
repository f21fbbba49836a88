#include "analysis/Refusals.h"

#include "analysis/LaunchLimits.h"
#include "cuda/Spaces.h"
#include "launch/Contexts.h"
#include "launch/Dependence.h"
#include "search/Inputs.h"
#include "source/Gaps.h"
#include "values/Origin.h"
#include "values/Range.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {
namespace {

/// The block size that a CUB block primitive is instantiated for, and whether
/// the call takes a count of valid items. 0 for any other event.
std::pair<int64_t, bool> threadsOfPrimitive(const Event &E) {
  const auto *Call = E.Operation.UsesStorage
                         ? dyn_cast<CXXMemberCallExpr>(stmtOf(E.Site))
                         : nullptr;
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Call ? Call->getImplicitObjectArgument()
                 ->IgnoreParenImpCasts()
                 ->getType()
                 ->getAsCXXRecordDecl()
           : nullptr);
  if (!Class || !Call->getDirectCallee())
    return {0, false};
  int64_t Threads = 0;
  for (const auto [Parameter, Argument] :
       llvm::zip(*Class->getSpecializedTemplate()->getTemplateParameters(),
                 Class->getTemplateArgs().asArray())) {
    std::string Name = nameOf(*Parameter).lower();
    llvm::erase(Name, '_');
    if (StringRef(Name).starts_with("blockdim") &&
        Argument.getKind() == TemplateArgument::Integral)
      Threads = std::max<int64_t>(Threads, 1) *
                Argument.getAsIntegral().getExtValue();
  }
  return {Threads, llvm::any_of(Call->getDirectCallee()->parameters(),
                                [](const ParmVarDecl *Each) {
                                  return nameOf(*Each).contains("valid");
                                })};
}

class LaunchValidator {
public:
  LaunchValidator(const LaunchContext &Context, Program &Unit)
      : Context(Context), Start(*Context.Started->Start), Unit(Unit),
        Pool(Unit.terms()), Kernel(functionOf(Start.Kernel)),
        Threads(threadsIn(Context.Block, Pool)) {}

  std::optional<Refusal> run() {
    if (isSwapped())
      return Refusal{Refusal::Swapped, Context.Grid[0]->value(), MaxThreads};
    const int64_t Bound = Kernel ? launchBound(*Kernel) : 0;
    checkLimit(Refusal::Threads, Threads, MaxThreads);
    if (Bound != 0)
      checkLimit(Refusal::LaunchBounds, Threads, Bound);
    checkLimit(Refusal::BlockDepth, Context.Block[2], MaxDepth, 2);
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      if (Axis != 0)
        checkLimit(Refusal::GridSize, Context.Grid[Axis], MaxGridRows, Axis);
      for (const auto &[Kind, Size] :
           {std::pair(Refusal::EmptyGrid, Context.Grid[Axis]),
            {Refusal::EmptyBlock, Context.Block[Axis]}})
        if (Size->isConst(0))
          check({Kind, 0, 0, Axis}, Size, Pool.constant(1));
      checkCluster(Axis);
    }
    if (Kernel && Kernel->hasBody() && !isLibrary(*Kernel) &&
        !Kernel->isDependentContext() && Unit.isAnalysed(*Kernel)) {
      checkSharedMemory();
      checkKernel();
    }
    return Found;
  }

private:
  /// The value of Size for some inputs that reach the launch and satisfy
  /// Condition.
  std::optional<int64_t> witness(const Term *Size, const Term *Condition) {
    if (Condition->isConst(0))
      return std::nullopt;
    FreeValues Own;
    addFreeValues(Condition, Own);
    InputChooser Inputs(Pool, [](const Term &, unsigned) { return 256; });
    for (const Term *Each : Context.Conditions) {
      FreeValues Tested;
      addFreeValues(Each, Tested);
      // In `if (bytes <= limit)`, the limit may well come from a device query.
      const bool AsksOfSize = anyOperand(Each, [&](const Term *T) {
        return T->is(Op::Lt) && (T->A == Size || T->B == Size) &&
               !Size->isConst(0) && !llvm::set_is_subset(Tested, Own);
      });
      if (AsksOfSize ||
          (!Inputs.require(Each) &&
           Inputs.requireBySolver(Each) != Solution::Found && isExact(Each)))
        return std::nullopt;
    }
    if (!Inputs.require(Condition) &&
        Inputs.requireBySolver(Condition) != Solution::Found)
      return std::nullopt;
    return Inputs.valueOf(Size);
  }

  void check(Refusal Suspect, const Term *Size, const Term *Condition) {
    if (const auto Value = Found ? std::nullopt : witness(Size, Condition)) {
      Found = Suspect;
      Found->Value = *Value;
    }
  }

  const Term *exceeds(const Term *Size, int64_t Limit) {
    return Pool.binary(Op::Lt, Pool.constant(Limit), Size);
  }

  void checkLimit(Refusal::Kinds Kind, const Term *Size, int64_t Limit,
                  unsigned Axis = 0) {
    if (isLimitedByProgram(Size) && Ranges({}).of(Size).High > Limit)
      check({Kind, 0, Limit, Axis}, Size, exceeds(Size, Limit));
  }

  /// `<<<256, (n + 255) / 256>>>`.
  bool isSwapped() {
    const int64_t Blocks = Context.Grid[0]->constant().value_or(0);
    const Term *Size = Threads;
    const bool AddsOne = Size->is(Op::Add) && Size->B->isConst(1);
    Size = AddsOne ? Size->A : Size;
    if (Blocks < WarpScope || Blocks > MaxThreads || Blocks % WarpScope != 0 ||
        !Size->is(Op::Div) || !Size->B->isConst(Blocks))
      return false;
    LinearForm Rounded;
    Rounded.add(Size->A);
    return (AddsOne || Rounded.Constant == Blocks - 1) &&
           Ranges({}).of(Threads).High > MaxThreads &&
           witness(Threads, exceeds(Threads, MaxThreads));
  }

  void checkCluster(unsigned Axis) {
    const int64_t Size = Start.Cluster[Axis]
                             ? Start.Cluster[Axis]->constant().value_or(1)
                         : Kernel ? clusterSize(*Kernel)[Axis]
                                  : 1;
    const Term *Blocks = Context.Grid[Axis];
    if (Size > 1 && isChosenFromConstants(Blocks))
      check({Refusal::Cluster, 0, Size, Axis}, Blocks,
            Pool.truth(Pool.binary(Op::Rem, Blocks, Pool.constant(Size))));
  }

  void checkSharedMemory() {
    const Term *Dynamic = Context.SharedBytes;
    if (Dynamic->isConst(0) || !isChosenFromConstants(Dynamic))
      return;
    const int64_t Static = staticSharedBytes(Unit.launchedTrace(*Kernel));
    if (Ranges({}).of(Dynamic).High > MaxSharedBytes - Static &&
        Start.Kind < LaunchKind::Driver && !mayOptIn(*Start.Kernel, Unit))
      check({Refusal::SharedMemory, 0, MaxSharedBytes - Static}, Dynamic,
            exceeds(Dynamic, MaxSharedBytes - Static));
  }

  void checkKernel() {
    if (!isChosenFromConstants(Threads))
      return;
    const Trace &Code = Unit.launchedTrace(*Kernel);
    // `assert(blockDim.x == 256)` blames the launch only if it does not also
    // fail for a block of unknown size.
    if (const Trace *Plain = Code.AlwaysFails ? Unit.trace(*Kernel) : nullptr;
        Plain && !Plain->AlwaysFails)
      check({Refusal::Assertion, 0, 0, 0, Code.AlwaysFails}, Threads,
            Pool.constant(1));
    for (const Event &E : Code.Events) {
      const auto [Expected, IsPartial] = threadsOfPrimitive(E);
      bool IsForAll = Expected != 0;
      for (const Guard *G = IsForAll ? E.Path : nullptr; G; G = G->Outer)
        IsForAll &= G->Kind >= Guard::Exit
                        ? !G->Condition->mentions(Term::Thread)
                        : G->Condition->Loops != 0;
      if (IsForAll)
        check({Refusal::Primitive, 0, Expected, 0, E.Site}, Threads,
              IsPartial ? exceeds(Threads, Expected)
                        : Pool.negate(Pool.binary(Op::Eq, Threads,
                                                  Pool.constant(Expected))));
    }
  }

  const LaunchContext &Context;
  const Launch &Start;
  Program &Unit;
  Terms &Pool;
  /// Null if it is not known.
  const FunctionDecl *Kernel;
  const Term *Threads;
  std::optional<Refusal> Found;
};

} // namespace

std::vector<Refusal> findRefusals(const Event &Started, Program &Unit) {
  std::vector<Refusal> All;
  for (const LaunchContext &Context : contextsOf(Started, Unit))
    if (const std::optional<Refusal> Found =
            LaunchValidator(Context, Unit).run())
      All.emplace_back(*Found).SizedBy = Context.SizedBy;
  return All;
}

} // namespace cudatidy
