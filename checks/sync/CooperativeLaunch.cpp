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
  static bool reaches(const Term *Reached, const Launch &Start, Terms &Pool) {
    bool IsOptional = false;
    const Term *Condition =
        Pool.substitute(Reached, [&](const Term *T) -> const Term * {
          const Symbol *Parameter = T->parameter();
          if (!Parameter || Parameter->Position >= Start.Arguments.size())
            return nullptr;
          const Term *Value = Start.Arguments[Parameter->Position];
          IsOptional |=
              Parameter->Holds == Symbol::Bool && !Value->is(Op::Const);
          return Value->is(Op::Const) ? Value : nullptr;
        });
    return !IsOptional && !Condition->isConst(0);
  }

  /// Such as a test of grid.is_valid().
  static bool asksTheGrid(const Guard *Path) {
    for (; Path; Path = Path->Outer)
      if (Path->Site &&
          isa<CXXMemberCallExpr, UnaryOperator>(stmtOf(Path->Site)) &&
          Path->Condition->mentions(Term::Unknowns))
        return true;
    return false;
  }

  void checkLaunch(const Event &Started, Program &Unit) {
    const Launch &Start = *Started.Start;
    const FunctionDecl &Kernel = *functionOf(Start.Kernel);
    if (!Unit.index().outline(Kernel).reaches(Outline::GridBarrier) ||
        mayBeCooperative(Start, *functionOf(Started.In->Function)))
      return;
    const auto Check = [&](const Collective &Operation, const Term *Reached,
                           const Symbol *Site, const Frame *In) {
      if (Operation.waits() && Operation.Threads == GridScope &&
          reaches(Reached, Start, Unit.terms()) &&
          warn(beginOf(Started.Site),
               quoted(Kernel) + " synchronises the grid, which fails after an "
                                "ordinary launch; start it with "
                                "cudaLaunchCooperativeKernel")) {
        note(Site, "the grid's barrier is here");
        noteCalls(In);
      }
    };
    for (const Wait &Each : Unit.linkage().waitsOf(Kernel, nullptr))
      Check(Each.Operation, Each.Condition, Each.Site, nullptr);
    if (!Kernel.hasBody() || !isKernel(Kernel) || isSystem(Kernel))
      return;
    for (const Event &E : Unit.launchedTrace(Kernel).Events)
      if (E.Kind == Event::Sync && !asksTheGrid(E.Path))
        Check(E.Operation, conjunction(Unit.terms(), E.Path), whereItIs(E),
              E.In);
  }

  bool examinesPlainFiles() const override { return true; }

  void examine(Program &Unit) override {
    if (llvm::none_of(Unit.index().functions(),
                      [&](const FunctionDecl *Each) {
                        return Unit.index().outline(*Each).reaches(
                            Outline::GridBarrier);
                      }) &&
        !Unit.linkage().linker())
      return;
    for (const Trace *Launcher : Unit.launchers())
      for (const Event &E : Launcher->Events)
        if (E.Kind == Event::Launched && E.Start->Kernel)
          checkLaunch(E, Unit);
  }
};

} // namespace

DEFINE_CHECK(CooperativeLaunch)

} // namespace cudatidy
