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

  /// All blocks must be resident at once, and how many can be depends on the
  /// kernel's registers and on its block.
  void checkGrid(const Event &Started, const Trace &Host) {
    const Launch &Start = *Started.Start;
    const Event *Asked = nullptr;
    const auto IsOwn = [&](const Term *Kernel) {
      return !Kernel->is(Op::Function) ||
             functionOf(Kernel->symbol())->getCanonicalDecl() ==
                 functionOf(Start.Kernel)->getCanonicalDecl();
    };
    for (const Event &E : ArrayRef(Host.Events.data(), &Started)) {
      if (!E.Asks || E.Asks->Kind != HostCall::Occupancy ||
          !anyTerm(Start.Grid[0],
                   [&](const Term *T) { return T == E.Asks->To; }))
        continue;
      const Term *Threads = E.Asks->Flags;
      if (IsOwn(E.Asks->Handle) &&
          !(Threads && Threads->is(Op::Const) &&
            Threads->value() < Start.Block[0]->constant().value_or(0)))
        return;
      Asked = &E;
    }
    if (!Asked ||
        !warn(beginOf(Started.Site),
              "the grid is sized by the occupancy of " +
                  Twine(IsOwn(Asked->Asks->Handle) ? "a smaller block"
                                                   : "another kernel") +
                  ", so the launch fails if fewer blocks of " +
                  quoted(*Start.Kernel) +
                  " fit; ask for the one that is launched"))
      return;
    note(Asked->Site, "it is asked for here, which " + OftenWorks +
                          " where both need the same resources");
  }

  bool examinesPlainFiles() const override { return true; }

  void examine(Program &Unit) override {
    for (const Trace *Host : Unit.hostTraces())
      for (const Event &E : Host->Events)
        if (E.Start && E.Start->Kernel && E.Start->IsCooperative == true &&
            E.Start->Kind != LaunchKind::Graph)
          checkGrid(E, *Host);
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
