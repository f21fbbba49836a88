#include "launch/Contexts.h"

#include "cuda/Spaces.h"
#include "clang/AST/Decl.h"

namespace cudatidy {

constexpr unsigned MaxContexts = 6, MaxCallers = 4;

/// Replaces terms in every operand, and adds the conditions of a path.
static LaunchContext restated(LaunchContext Context, const Guard *Path,
                              Terms::Replacer Replace, Terms &Pool) {
  Terms::Memo Done, Started;
  const std::function<const Term *(const Term *)> First =
      [&](const Term *T) -> const Term * {
    return T->is(Op::Carried)
               ? Pool.substitute(T->carry().Initial, First, Started)
               : nullptr;
  };
  for (const Term *&Each : llvm::concat<const Term *>(
           Context.Grid, Context.Block, Context.Arguments, Context.Conditions))
    Each =
        Pool.substitute(Pool.substitute(Each, Replace, Done), First, Started);
  for (; Path; Path = Path->Outer)
    Context.Conditions.push_back(
        Pool.substitute(Path->Condition, First, Started));
  return Context;
}

/// The argument of a call for a parameter of its callee; null for anything
/// else.
static const Term *argumentFor(const Term *T, const HostCall &Call,
                               ArrayRef<const Term *> Given) {
  const Symbol *Parameter = T->parameter();
  return Parameter && Parameter->Owner == Call.Callee
             ? Given[Parameter->Position]
             : nullptr;
}

/// What the caller has put at an address such as `&settings->rows`, or null.
static const Term *contentsOf(const Term *Address, const HostCall &Call,
                              Terms &Pool) {
  if (!Address->is(Op::Field))
    return argumentFor(Address, Call, Call.Objects);
  const Term *Object = contentsOf(Address->A, Call, Pool);
  return Object ? Pool.part(Object, Pool.key(Address->symbol())) : nullptr;
}

/// `sizes[i]`, for a table of constants, is one of those constants.
static void addTableConditions(LaunchContext &Context, Terms &Pool) {
  for (const Term *Operand :
       llvm::concat<const Term *>(Context.Block, Context.Arguments))
    forEachTerm(Operand, [&](const Term *T) {
      if (!T->is(Op::Part) || !T->B->is(Op::Element))
        return T->isOperator();
      const Term *IsEntry = Pool.constant(0), *Table = T->A;
      for (; Table->is(Op::With) && Table->C->is(Op::Const); Table = Table->A)
        IsEntry = Pool.either(IsEntry, Pool.binary(Op::Eq, T, Table->C));
      if (Table != T->A && Table->isConst(0))
        Context.Conditions.push_back(IsEntry);
      return false;
    });
}

/// Adds a context once for each way to the function that it is stated in.
static void addLifted(const LaunchContext &Context, const FunctionDecl &In,
                      unsigned Depth, Program &Unit,
                      std::vector<LaunchContext> &All) {
  const auto Operands = [](const LaunchContext &C) {
    return std::tie(C.Grid, C.Block, C.Arguments);
  };
  if (All.size() == MaxContexts ||
      llvm::any_of(Context.Conditions,
                   [](const Term *T) { return T->isConst(0); }))
    return;
  const bool DependsOnCaller = llvm::any_of(
      llvm::concat<const Term *const>(Context.Grid, Context.Block,
                                      Context.Arguments, Context.Conditions),
      [](const Term *T) { return T->mentions(Term::Inputs); });
  decltype(Unit.callsOf(In)) Calls;
  if (DependsOnCaller && Depth < MaxCallers)
    Calls = Unit.callsOf(In);
  const size_t Before = All.size();
  Terms &Pool = Unit.terms();
  for (const auto &[Caller, Call] : Calls) {
    const auto Given = [&, Call = Call](const Term *T) {
      return T->is(Op::Load) && T->version() == 0
                 ? contentsOf(T->A, *Call, Pool)
                 : argumentFor(T, *Call, Call->Arguments);
    };
    addLifted(restated(Context, Call->Path, Given, Pool),
              *functionOf(Caller->Function), Depth + 1, Unit, All);
  }
  // A launch that no caller here makes is there for callers elsewhere.
  if (All.size() == Before && (Calls.empty() || All.empty()) &&
      llvm::none_of(All, [&](const LaunchContext &Old) {
        return Operands(Old) == Operands(Context);
      }))
    All.push_back(Context);
}

std::vector<LaunchContext> contextsOf(const Trace &Kernel, Program &Unit) {
  Terms &Pool = Unit.terms();
  std::vector<LaunchContext> All;
  for (const Event *Started :
       isKernel(*functionOf(Kernel.Function))
           ? Unit.launchesOf(*functionOf(Kernel.Function))
           : ArrayRef<const Event *>()) {
    const Launch &Start = *Started->Start;
    const Frame *Root = Started->In;
    while (Root->Caller)
      Root = Root->Caller;
    const auto Same = [](const Term *T) { return T; };
    addLifted(restated({Started, Start.Grid, Start.Block, Start.Arguments, {}},
                       Started->Path, Same, Pool),
              *functionOf(Root->Function), 0, Unit, All);
  }
  for (LaunchContext &Context : All)
    addTableConditions(Context, Pool);
  if (!All.empty())
    return All;
  LaunchContext &Unseen = All.emplace_back();
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Unseen.Grid[Axis] = Pool.special(onAxis(Register::GridDimX, Axis));
    Unseen.Block[Axis] = Pool.special(onAxis(Register::BlockDimX, Axis));
  }
  llvm::append_range(Unseen.Arguments, Kernel.Frames.front().Arguments);
  return All;
}

} // namespace cudatidy
