#include "launch/Contexts.h"

#include "cuda/Spaces.h"
#include "values/Binding.h"
#include "values/Origin.h"
#include "clang/AST/Decl.h"

#include <set>

namespace cudatidy {

constexpr unsigned MaxContexts = 6;

bool isExact(const Term *Condition) {
  return !Condition->mentions(Term::Unknowns) &&
         !anyOperand(Condition, [](const Term *T) {
           return llvm::is_contained({Op::Apply, Op::Below, Op::Overwritten,
                                      Op::Opaque, Op::AfterLoop, Op::Varying,
                                      Op::Allocation},
                                     T->Kind);
         });
}

const Term *InHostTerms::operator()(const Term *OfKernel) {
  const auto Given = [&](const Term *T) -> const Term * {
    if (const auto Axis = T->axisFrom(Register::BlockDimX))
      return Context.Block[*Axis];
    if (const auto Axis = T->axisFrom(Register::GridDimX))
      return Context.Grid[*Axis];
    if (T->is(Op::Load)) // An input has one value, however often it is loaded.
      return Pool.load((*this)(T->A));
    return T->parameter() ? Context.Arguments[T->symbol()->Position] : nullptr;
  };
  return Pool.substitute(OfKernel, Given, Done);
}

static auto sizesOf(const LaunchContext &C) {
  return std::tie(C.Grid, C.Block, C.SharedBytes);
}

/// The test of `value == constant` or `value != constant`, or null.
static const Term *equalityIn(const Term *Condition) {
  const Term *Test = Condition->is(Op::Not) ? Condition->A : Condition;
  return Test->is(Op::Eq) && Test->B->is(Op::Const) ? Test : nullptr;
}

/// Adds the conditions of a path. After n early returns it has n, of which most
/// add nothing: `mode != 1` where `mode == 7` follows, or the test of a status
/// that nothing else refers to.
static void addConditions(LaunchContext &Context, const Guard *Path,
                          Terms &Pool) {
  llvm::DenseSet<const Term *> Mentioned;
  const auto Mention = [&](const Term *Root) {
    if (Root->mentions(Term::Unknowns))
      forEachTerm(Root,
                  [&](const Term *T) { return Mentioned.insert(T).second; });
  };
  Mention(Context.SharedBytes);
  for (const Term *Each : llvm::concat<const Term *>(
           Context.Grid, Context.Block, Context.Arguments, Context.Conditions))
    Mention(Each);
  const Term *Case = nullptr;
  for (; Path; Path = Path->Outer) {
    const Term *Test = equalityIn(Path->Condition);
    if (Test && Case && Test != Path->Condition && Test->A == Case->A &&
        Test->B != Case->B)
      continue;
    if (Test && Test->A->is(Op::Unknown) && Path->Kind != Guard::Branch &&
        !Mentioned.contains(Test->A))
      continue;
    if (Test == Path->Condition && !Case)
      Case = Test;
    Mention(Path->Condition);
    Context.Conditions.push_back(inFirstIteration(Path->Condition, Pool));
  }
}

/// Replaces each operand, and adds the conditions of a path.
static LaunchContext
restated(LaunchContext Context, const Guard *Path,
         llvm::function_ref<const Term *(const Term *)> Replace, Terms &Pool) {
  for (const Term *&Each : llvm::concat<const Term *>(
           Context.Grid, Context.Block, Context.Arguments, Context.Conditions))
    Each = inFirstIteration(Replace(Each), Pool);
  Context.SharedBytes = inFirstIteration(Replace(Context.SharedBytes), Pool);
  addConditions(Context, Path, Pool);
  return Context;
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

/// The parameters that addresses in shared memory depend on.
static SmallVector<unsigned> layoutOf(const Trace &Kernel) {
  SmallVector<unsigned> Positions;
  llvm::DenseSet<const Term *> Seen;
  for (const Event &E : Kernel.Events)
    if (E.isAccess() && E.Value->mentions(Term::Inputs) &&
        pointsToShared(E.Value))
      forEachTerm(E.Value, [&](const Term *T) {
        const bool IsNew = Seen.insert(T).second;
        if (IsNew && T->parameter())
          Positions.push_back(T->symbol()->Position);
        return IsNew && !T->is(Op::Load);
      });
  return Positions;
}

namespace {

/// Restates launches in the terms of their callers.
class Lifter {
public:
  Lifter(ArrayRef<unsigned> Layout, Program &Unit)
      : Layout(Layout), Unit(Unit) {}

  void add(const Event &Started,
           const SmallVector<const Term *, 8> &Arguments) {
    const Launch &Start = *Started.Start;
    const Frame *Root = Started.In;
    while (Root->Caller)
      Root = Root->Caller;
    const auto Same = [](const Term *T) { return T; };
    if (All.size() < MaxContexts)
      visit(restated({&Started,
                      Start.Grid,
                      Start.Block,
                      Arguments,
                      {},
                      Start.SharedBytes},
                     Started.Path, Same, Unit.terms()),
            *Root->Function, 0);
  }

  std::vector<LaunchContext> All;

private:
  /// Equal operands in one function lead to equal contexts, so its callers are
  /// gone through once, unless the conditions ruled some of them out. Returns
  /// whether they did not.
  bool visit(const LaunchContext &Context, const Symbol &In, unsigned Depth) {
    if (llvm::any_of(Context.Conditions,
                     [](const Term *T) { return T->isConst(0); }))
      return false;
    std::vector<const Term *> Operands = {Context.SharedBytes};
    for (const Term *Each : llvm::concat<const Term *const>(
             Context.Grid, Context.Block, Context.Arguments))
      Operands.push_back(Each);
    const auto [Known, IsNew] = Visits.try_emplace({&In, Depth, Operands});
    Visit &Earlier = Known->second;
    if (!Earlier.IsWhole &&
        Earlier.Conditions
            .emplace(Context.Conditions.begin(), Context.Conditions.end())
            .second)
      Earlier.IsWhole = lift(Context, In, Depth);
    return Earlier.IsWhole;
  }

  std::vector<IncomingCall> callsThatMatter(const LaunchContext &Context,
                                            const Symbol &In) {
    bool DependsOnCaller = Context.SharedBytes->mentions(Term::Inputs);
    LaunchSizes Sizes{Context.Started, {}, {}};
    addIntegerInputs(Context.SharedBytes, Sizes.All);
    for (const Term *Each : llvm::concat<const Term *const>(
             Context.Grid, Context.Block, Context.Arguments,
             Context.Conditions)) {
      DependsOnCaller |= Each->mentions(Term::Inputs);
      addIntegerInputs(Each, Sizes.All);
    }
    for (const Term *Size : Context.Block)
      addIntegerInputs(Size, Sizes.Decisive);
    for (const unsigned Position : Layout)
      addIntegerInputs(Context.Arguments[Position], Sizes.Decisive);
    return DependsOnCaller ? Unit.callsOf(In, Sizes)
                           : std::vector<IncomingCall>();
  }

  /// Adds a context once for each way to the function that it is stated in.
  bool lift(const LaunchContext &Context, const Symbol &In, unsigned Depth) {
    const auto Operands = [](const LaunchContext &C) {
      return std::tuple_cat(sizesOf(C), std::tie(C.Arguments));
    };
    const std::vector<IncomingCall> Calls = Depth < MaxCallers
                                                ? callsThatMatter(Context, In)
                                                : std::vector<IncomingCall>();
    const size_t Before = All.size();
    bool IsWhole = true;
    for (const auto &[Caller, Call] : Calls) {
      if (All.size() == MaxContexts)
        break;
      Binding Given(*Call, Unit.terms());
      LaunchContext Outer = restated(Context, Call->Path, Given, Unit.terms());
      if (sizesOf(Outer) != sizesOf(Context))
        Outer.SizedBy = Call->Site;
      IsWhole &= visit(Outer, *Caller, Depth + 1);
    }
    // Keep the launch as it is written if it has no caller in sight, or if its
    // callers rule it out and the kernel has no other context.
    if (All.size() == Before && (Calls.empty() || All.empty()) &&
        llvm::none_of(All, [&](const LaunchContext &Old) {
          return Operands(Old) == Operands(Context);
        }))
      All.push_back(Context);
    return IsWhole;
  }

  struct Visit {
    bool IsWhole = false;
    std::set<std::set<const Term *>> Conditions;
  };
  ArrayRef<unsigned> Layout;
  Program &Unit;
  std::map<std::tuple<const Symbol *, unsigned, std::vector<const Term *>>,
           Visit>
      Visits;
};

} // namespace

std::vector<LaunchContext> contextsOf(const Event &Started, Program &Unit) {
  Lifter Found({}, Unit);
  // The arguments would only tell contexts apart that have equal sizes.
  Found.add(Started, {});
  return std::move(Found.All);
}

std::vector<LaunchContext> contextsOf(const Trace &Kernel, Program &Unit) {
  Terms &Pool = Unit.terms();
  const SmallVector<unsigned> Layout =
      Unit.linkage().summarises() ? layoutOf(Kernel) : SmallVector<unsigned>();
  Lifter Found(Layout, Unit);
  if (isKernel(*functionOf(Kernel.Function)))
    for (const Event *Started : Unit.launchesOf(*functionOf(Kernel.Function)))
      Found.add(*Started, Started->Start->Arguments);
  std::vector<LaunchContext> All = std::move(Found.All);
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
