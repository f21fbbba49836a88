#include "analysis/Coverage.h"

#include "search/Witness.h"
#include "values/Items.h"

namespace cudatidy {

/// Whether each thread handles one item: the kernel uses the limit and the grid
/// in this test alone. A loop or a second test may handle further items.
static bool takesOneItem(const ItemTest &Own, const Trace &Kernel,
                         Terms &Pool) {
  const SmallVector<const Term *> Sizes = inputsIn(Own.Limit);
  const auto IsGridSize = [&](const Term *T) {
    return T->axisFrom(Register::GridDimX) == Own.Of.Axis;
  };
  llvm::DenseSet<const Guard *> Seen;
  for (const Event &E : Kernel.Events) {
    if (E.Kind == Event::OpaqueCall || E.Start ||
        (E.isAccess() && anyTerm(E.Value, IsGridSize)))
      return false;
    for (const Guard *G = E.Path; G && Seen.insert(G).second; G = G->Outer)
      for (const Term *Each : conjunctsOf(G->Condition, Pool)) {
        const auto Other = itemTestIn(Each->is(Op::Not) ? Each->A : Each, Pool),
                   Opposite = itemTestIn(
                       Pool.negate(Each->is(Op::Not) ? Each->A : Each), Pool);
        const std::optional<ItemTest> &Test = Other ? Other : Opposite;
        if (!(Test && Test->Of.PerBlock == Own.Of.PerBlock &&
              Test->Limit == Own.Limit) &&
            blockAxesIn(Each) >> Own.Of.Axis & 1 &&
            llvm::any_of(inputsIn(Each), [&](const Term *T) {
              return llvm::is_contained(Sizes, T);
            }))
          return false;
      }
  }
  return true;
}

/// Whether a launch is in a host loop that gives it a different slice of the
/// buffers each time.
static bool isOfSlice(const LaunchContext &Context) {
  const auto IsShifted = [](const Term *T) { return T->is(Op::Offset); };
  return llvm::any_of(Context.Started->Start->Arguments, [&](const Term *Each) {
    return Each->Loops &&
           (IsShifted(Each) || Each->isOperator() || Each->is(Op::Carried));
  });
}

std::vector<Coverage> coverageOf(const Trace &Kernel, Program &Unit) {
  Terms &Pool = Unit.terms();
  std::array<std::optional<std::pair<ItemTest, const Guard *>>, 3> Tests;
  llvm::DenseSet<const Guard *> Seen;
  for (const Event &E : Kernel.Events)
    for (const Guard *G =
             E.isAccess() && E.Value->mentions(Term::Block) ? E.Path : nullptr;
         G && Seen.insert(G).second; G = G->Outer)
      for (const Term *Each : conjunctsOf(G->Condition, Pool))
        if (const std::optional<ItemTest> Test = itemTestIn(Each, Pool);
            Test && G->Kind != Guard::Assertion && !Tests[Test->Of.Axis] &&
            isInput(*Test->Limit) && Test->Of.Repeats->isConst(1) &&
            llvm::any_of(itemsIn(E.Value, Pool), [&](const GridItem &Item) {
              return Item.isLike(Test->Of) && Item.Start == Test->Of.Start;
            }))
          Tests[Test->Of.Axis] = {*Test, G};
  std::vector<Coverage> All;
  for (const auto &Each : Tests) {
    if (!Each || !takesOneItem(Each->first, Kernel, Pool))
      continue;
    const auto &[Test, By] = *Each;
    const std::vector<LaunchContext> &Contexts = contextsOf(Kernel, Unit);
    for (const LaunchContext &Context : Contexts) {
      // Another launch may handle the remaining items, at an offset into the
      // buffer.
      const auto TakesRest = [&](const LaunchContext &Other) {
        return Other.Started && Other.Started->In == Context.Started->In &&
               llvm::any_of(llvm::zip(Other.Arguments, Context.Arguments),
                            [](const auto &Both) {
                              const auto &[Theirs, Own] = Both;
                              return Theirs != Own &&
                                     baseOf(Theirs) == baseOf(Own);
                            });
      };
      if (!Context.Started || isOfSlice(Context) ||
          llvm::any_of(Contexts, TakesRest))
        continue;
      InHostTerms Bound(Context, Pool);
      const Term *Blocks = Context.Grid[Test.Of.Axis];
      All.push_back(
          {Context, By, Test.Limit,
           Pool.binary(Op::Sub, Bound(Test.Limit),
                       Pool.constant(std::max<int64_t>(Test.Shift, 0))),
           Pool.binary(Op::Mul, Blocks, Bound(Test.Of.PerBlock)), Blocks});
    }
  }
  return All;
}

} // namespace cudatidy
