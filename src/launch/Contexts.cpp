#include "launch/Contexts.h"

#include "cuda/Spaces.h"
#include "launch/Dependence.h"
#include "launch/Extents.h"
#include "launch/Sweeps.h"
#include "source/Gaps.h"
#include "values/Binding.h"
#include "values/Origin.h"
#include "clang/AST/Decl.h"
#include "llvm/ADT/SetVector.h"

#include <set>

namespace cudatidy {

/// The limit for one kernel, which --effort multiplies.
constexpr unsigned MaxContexts = 128;

bool isExact(const Term *Condition) {
  return !Condition->mentions(Term::Unknowns) &&
         !anyOperand(Condition, [](const Term *T) {
           return llvm::is_contained({Op::Apply, Op::Below, Op::Overwritten,
                                      Op::Opaque, Op::AfterLoop, Op::Varying,
                                      Op::Allocation},
                                     T->Kind);
         });
}

/// The value at an address in a `__constant__` variable of the context; null
/// for any other address.
const Term *InHostTerms::constantAt(const Term *Address) {
  if (Address->is(Op::Field) && !Address->symbol()->IsInUnion) {
    const Term *Whole = constantAt(Address->A);
    return Whole ? Pool.part(Whole, Pool.key(Address->symbol())) : nullptr;
  }
  for (const auto &[Variable, Value] : Context.Constants)
    if (Variable == Address)
      return Value;
  return nullptr;
}

const Term *InHostTerms::extentAround(const Term *Address) {
  const Term *Base = baseOf(Address);
  return isInput(*Base) ? Context.extentOf(baseOf((*this)(Base))) : nullptr;
}

const Term *InHostTerms::operator()(const Term *OfKernel) {
  const auto Given = [&](const Term *T) -> const Term * {
    if (const auto Axis = T->axisFrom(Register::BlockDimX))
      return Context.Block[*Axis];
    if (const auto Axis = T->axisFrom(Register::GridDimX))
      return Context.Grid[*Axis];
    if (const Term *Value = T->is(Op::Load) ? constantAt(T->A) : nullptr)
      return Value;
    if (T->is(Op::Load)) // An input has one value, however often it is loaded.
      return Pool.load((*this)(T->A));
    return T->parameter() ? Context.Arguments[T->symbol()->Position] : nullptr;
  };
  return Pool.substitute(OfKernel, Given, Done);
}

LaunchContext restated(LaunchContext Context,
                       llvm::function_ref<const Term *(const Term *)> Replace) {
  for (const Term *&Each : llvm::concat<const Term *>(
           Context.Grid, Context.Block, Context.Arguments, Context.Conditions))
    Each = Replace(Each);
  Context.SharedBytes = Replace(Context.SharedBytes);
  for (RoundedCount &Each : Context.Counts)
    if (Each.Items)
      Each = {Replace(Each.Items), Replace(Each.PerBlock),
              Replace(Each.Repeats)};
  for (const Term *&Value : llvm::make_second_range(Context.Constants))
    Value = Replace(Value);
  for (auto &[Base, Bytes] : Context.Extents)
    std::tie(Base, Bytes) = std::pair(Replace(Base), Replace(Bytes));
  return Context;
}

static auto sizesOf(const LaunchContext &C) {
  return std::tie(C.Grid, C.Block, C.SharedBytes);
}

/// The Op::Eq term in `value == constant` or `value != constant`, or null.
static const Term *equalityIn(const Term *Condition) {
  const Term *Test = Condition->is(Op::Not) ? Condition->A : Condition;
  return Test->is(Op::Eq) && Test->B->is(Op::Const) ? Test : nullptr;
}

/// Appends the guards of a path to the context's conditions. Each early return
/// adds a guard, so those that constrain nothing are left out: `mode != 1`
/// where `mode == 7` follows, and the test of a status that nothing else refers
/// to.
static void addConditions(LaunchContext &Context, const Guard *Path) {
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
    if (Path->Kind == Guard::Assertion)
      Context.Asserted.push_back(Context.Conditions.size());
    Context.Conditions.push_back(Path->Condition);
  }
}

/// For an operand `sizes[i]` from a table of constants, adds the condition that
/// it equals one of the entries.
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

/// The positions of the parameters that shared-memory addresses depend on.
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

/// The `__constant__` variables that a kernel reads as inputs.
static SmallVector<const Term *> constantsOf(const Trace &Kernel) {
  llvm::SetVector<const Term *> All;
  for (const Event &E : Kernel.Events)
    if (const Symbol *Named =
            E.Kind == Event::Read ? variableAt(E.Value) : nullptr;
        Named && Named->Space == MemorySpace::Device && namedOf(Named) &&
        isConstant(*variableOf(Named)) && E.Result && isInput(*E.Result))
      All.insert(baseOf(E.Value));
  return {All.begin(), All.end()};
}

namespace {

/// Restates launches in the terms of their callers.
class Lifter {
public:
  Lifter(ArrayRef<unsigned> Layout, Program &Unit)
      : Layout(Layout), Unit(Unit) {}

  void add(const Event &Started, const SmallVector<const Term *, 8> &Arguments,
           ArrayRef<const Term *> Constants = {}) {
    const Launch &Start = *Started.Start;
    const Frame *Root = Started.In;
    while (Root->Caller)
      Root = Root->Caller;
    LaunchContext Context{&Started,  Start.Grid, Start.Block,
                          Arguments, {},         Start.SharedBytes};
    for (auto [Size, Given] : llvm::zip(Context.Cluster, Start.Cluster))
      Size =
          Given ? std::clamp<int64_t>(Given->constant().value_or(0), 0, 16) : 0;
    for (const Term *Variable : Constants) {
      const auto *Copied =
          llvm::find_if(Start.Constants, [&](const auto &Each) {
            return Each.first == Variable;
          });
      Context.Constants.emplace_back(Variable, Copied == Start.Constants.end()
                                                   ? Unit.terms().load(Variable)
                                                   : Copied->second);
    }
    visit(std::move(Context), Started.Path, *Root->Function, 0);
  }

  std::vector<LaunchContext> All;
  /// Whether a limit on contexts or callers has dropped some contexts.
  bool IsCut = false;
  /// Whether a failed assertion alone has ruled out some context.
  bool Aborts = false;

private:
  /// Identifies a context: its operands, and the conditions that constrain
  /// them.
  static std::vector<const Term *> keyOf(const LaunchContext &Context) {
    std::vector<const Term *> Key = {Context.SharedBytes};
    llvm::append_range(Key, llvm::concat<const Term *const>(Context.Grid,
                                                            Context.Block,
                                                            Context.Arguments));
    llvm::append_range(Key, llvm::make_second_range(Context.Constants));
    FreeValues Own;
    for (const Term *Each : Key)
      addFreeValues(Each, Own);
    for (const Term *Each : Context.Conditions)
      if (anyOperand(Each, [&](const Term *T) { return Own.contains(T); }))
        Key.push_back(Each);
    return Key;
  }

  /// Adds the conditions of Path, and lifts the context out of the function In.
  /// Equal operands in one function give equal contexts, so its callers are
  /// visited again only if a path condition has ruled some of them out. Returns
  /// true if none was ruled out.
  bool visit(LaunchContext Given, const Guard *Path, const Symbol &In,
             unsigned Depth) {
    addConditions(Given, Path);
    for (auto [Count, Blocks] : llvm::zip(Given.Counts, Given.Grid))
      if (!Count.Items)
        Count = roundedCountIn(Blocks, Unit.terms());
    bool IsWhole = true;
    for (const LaunchContext &Context : iterationsOf(Given, Unit.terms())) {
      if (const auto Failed =
              llvm::count(Context.Conditions, Unit.terms().constant(0))) {
        Aborts |=
            Failed == llvm::count_if(Context.Asserted, [&](unsigned Index) {
              return Context.Conditions[Index]->isConst(0);
            });
        IsWhole = false;
        continue;
      }
      Visit &Earlier = Visits[{&In, Depth, keyOf(Context)}];
      if (!Earlier.IsWhole &&
          Earlier.Conditions
              .emplace(Context.Conditions.begin(), Context.Conditions.end())
              .second)
        Earlier.IsWhole = lift(Context, In, Depth);
      IsWhole &= Earlier.IsWhole;
    }
    return IsWhole;
  }

  std::vector<IncomingCall> callsThatMatter(const LaunchContext &Context,
                                            const Symbol &In) {
    bool DependsOnCaller =
        Context.SharedBytes->mentions(Term::Inputs) ||
        llvm::any_of(Context.Constants, [](const auto &Each) {
          return Each.second->mentions(Term::Inputs | Term::Memory);
        });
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
    for (const Term *Each : Context.Arguments)
      addPointerInputs(Each, Sizes.Buffers);
    return DependsOnCaller ? Unit.callsOf(In, Sizes)
                           : std::vector<IncomingCall>();
  }

  /// Adds a context once for each chain of calls that reaches the function In.
  bool lift(const LaunchContext &Context, const Symbol &In, unsigned Depth) {
    if (All.size() == size_t{MaxContexts} * Unit.Effort)
      return IsCut = true;
    const std::vector<IncomingCall> Calls = callsThatMatter(Context, In);
    if (Calls.empty() || Depth == MaxCallers) {
      IsCut |= !Calls.empty();
      if (Kept.insert(keyOf(Context)).second)
        All.push_back(Context);
      return true;
    }
    bool IsWhole = true;
    for (const auto &[Caller, Call] : Calls) {
      Binding Given(*Call, Unit.terms());
      LaunchContext Outer = restated(Context, Given);
      if (sizesOf(Outer) != sizesOf(Context))
        Outer.SizedBy = Call->Site;
      IsWhole &= visit(std::move(Outer), Call->Path, *Caller, Depth + 1);
    }
    return IsWhole;
  }

  struct Visit {
    bool IsWhole = false;
    std::set<std::set<const Term *>> Conditions;
  };
  std::set<std::vector<const Term *>> Kept;
  ArrayRef<unsigned> Layout;
  Program &Unit;
  std::map<std::tuple<const Symbol *, unsigned, std::vector<const Term *>>,
           Visit>
      Visits;
};

} // namespace

std::vector<LaunchContext> contextsOf(const Event &Started, Program &Unit) {
  Lifter Found({}, Unit);
  // The arguments are left out: they would only distinguish contexts with equal
  // sizes.
  Found.add(Started, {});
  if (Found.IsCut)
    noteGap(*Started.In->Function, Limit::Launches);
  for (LaunchContext &Context : Found.All)
    addExtents(Context, Unit.terms());
  return std::move(Found.All);
}

static Triple declaredCluster(const FunctionDecl &Kernel) {
  Triple Declared;
  for (auto [Size, Given] : llvm::zip(Declared, clusterSize(Kernel)))
    Size = std::clamp<int64_t>(Given, 1, 16);
  return Declared;
}

LaunchContext unseenContext(const Trace &Kernel, Terms &Pool) {
  LaunchContext Unseen = {};
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Unseen.Grid[Axis] = Pool.special(onAxis(Register::GridDimX, Axis));
    Unseen.Block[Axis] = Pool.special(onAxis(Register::BlockDimX, Axis));
  }
  const Triple Declared = declaredCluster(*functionOf(Kernel.Function));
  Unseen.Cluster = Declared != Triple{1, 1, 1} ? Declared : Triple{};
  llvm::append_range(Unseen.Arguments, Kernel.Frames.front().Arguments);
  return Unseen;
}

static std::vector<LaunchContext> findContexts(const Trace &Kernel,
                                               Program &Unit) {
  Terms &Pool = Unit.terms();
  const SmallVector<unsigned> Layout =
      Unit.linkage().summarises() ? layoutOf(Kernel) : SmallVector<unsigned>();
  const SmallVector<const Term *> Constants = constantsOf(Kernel);
  Lifter Found(Layout, Unit);
  const FunctionDecl &Function = *functionOf(Kernel.Function);
  const ArrayRef<const Event *> Starts = isKernel(Function)
                                             ? Unit.launchesOf(Function)
                                             : ArrayRef<const Event *>();
  for (const Event *Started : Starts)
    Found.add(*Started, Started->Start->Arguments, Constants);
  if (Found.IsCut)
    noteGap(Function, Limit::Launches);
  std::vector<LaunchContext> All = std::move(Found.All);
  const Triple Declared = declaredCluster(Function);
  for (LaunchContext &Context : All) {
    addTableConditions(Context, Pool);
    addExtents(Context, Pool);
    if (llvm::is_contained(Context.Cluster, 0))
      Context.Cluster =
          Declared != Triple{1, 1, 1} || !Context.Started->Start->HasAttributes
              ? Declared
              : Triple{};
  }
  // If only a failed assertion rules out the launches, the kernel is still
  // meant to run, with other sizes. Treat it as having no visible launch.
  if (Starts.empty() || (All.empty() && Found.Aborts))
    All.push_back(unseenContext(Kernel, Pool));
  return All;
}

const std::vector<LaunchContext> &contextsOf(const Trace &Kernel,
                                             Program &Unit) {
  auto &Known =
      Unit.kept<std::map<const Trace *, std::vector<LaunchContext>>>();
  const auto [Entry, IsNew] =
      (Known ? *Known : Known.emplace()).try_emplace(&Kernel);
  if (IsNew)
    Entry->second = findContexts(Kernel, Unit);
  return Entry->second;
}

} // namespace cudatidy
