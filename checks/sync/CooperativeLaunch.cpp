#include "Check.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

class CooperativeLaunch : public Check {
public:
  using Check::Check;

private:
  /// An extended launch is cooperative by an attribute, which may be set
  /// anywhere unless the function fills in attributes itself.
  static bool mayBeCooperative(const Launch &Start,
                               const FunctionDecl &Launcher) {
    if (Start.IsCooperative)
      return *Start.IsCooperative;
    bool NamesAny = false, NamesCooperative = false;
    forEach<DeclRefExpr>(Launcher.getBody(), [&](const DeclRefExpr &Name) {
      NamesAny |= nameOf(*Name.getDecl()).starts_with("cudaLaunchAttribute");
      NamesCooperative |=
          nameOf(*Name.getDecl()) == "cudaLaunchAttributeCooperative";
    });
    return NamesCooperative || !NamesAny;
  }

  /// False if the launch's arguments turn the barrier off, or may do so.
  static bool reaches(const Event &Barrier, const Launch &Start, Terms &Pool) {
    bool IsOptional = false;
    const Term *Condition = Pool.substitute(
        conjunction(Pool, Barrier.Path), [&](const Term *T) -> const Term * {
          const Symbol *Parameter = T->parameter();
          if (!Parameter)
            return nullptr;
          const Term *Value = Start.Arguments[Parameter->Position];
          IsOptional |=
              Parameter->Holds == Symbol::Bool && !Value->is(Op::Const);
          return Value->is(Op::Const) ? Value : nullptr;
        });
    // Such as a test of grid.is_valid().
    for (const Guard *G = Barrier.Path; G; G = G->Outer)
      IsOptional |= G->Site &&
                    isa<CXXMemberCallExpr, UnaryOperator>(stmtOf(G->Site)) &&
                    G->Condition->mentions(Term::Unknowns);
    return !IsOptional && !Condition->isConst(0);
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Kernel : Unit.index().functions()) {
      if (!isKernel(*Kernel) ||
          !Unit.index().outline(*Kernel).reaches(Outline::GridBarrier))
        continue;
      for (const Event *Started : Unit.launchesOf(*Kernel)) {
        if (mayBeCooperative(*Started->Start,
                             *functionOf(Started->In->Function)))
          continue;
        for (const Event &E : Unit.launchedTrace(*Kernel).Events)
          if (E.Operation.waits() && E.Operation.Threads == GridScope &&
              reaches(E, *Started->Start, Unit.terms()) &&
              warn(beginOf(Started->Site),
                   quoted(*Kernel) +
                       " synchronises the grid, which fails after an ordinary "
                       "launch; "
                       "start it with cudaLaunchCooperativeKernel")) {
            note(beginOf(E.Site), "the grid's barrier is here");
            noteCalls(E.In);
          }
      }
    }
  }
};

} // namespace

DEFINE_CHECK(CooperativeLaunch)

} // namespace cudatidy
