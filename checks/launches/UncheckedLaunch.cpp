#include "Check.h"
#include "source/Uses.h"

namespace cudatidy {
namespace {

class UncheckedLaunch : public Check {
public:
  using Check::Check;

private:
  const std::string CheckMacro = option("CheckMacro", StringRef()).str();

  /// Whether a call's result goes anywhere.
  static bool isUsed(const Stmt &Call, const Uses &In) {
    const Stmt *Parent = In.parent(Call);
    if (const auto *Cast = dyn_cast_or_null<CastExpr>(Parent))
      return !Cast->getType()->isVoidType();
    if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(Parent))
      return llvm::any_of(Declaration->decls(), [&](const Decl *D) {
        return isa<VarDecl>(D) && !In.references(*cast<VarDecl>(D)).empty();
      });
    return isa_and_nonnull<Expr, ReturnStmt>(Parent);
  }

  /// False if the two events lie in different arms of a branch.
  static bool canFollow(const Event &Launched, const Event &Read, Terms &Pool) {
    llvm::SmallPtrSet<const Term *, 16> Met;
    llvm::SmallPtrSet<const Guard *, 16> Guards;
    llvm::SmallPtrSet<const Symbol *, 16> Switches;
    bool SharesLoop = false;
    for (const Guard *G = Launched.Path; G; G = G->Outer) {
      Met.insert(G->Condition);
      Guards.insert(G);
      if (isa<SwitchStmt>(stmtOf(G->Cause)))
        Switches.insert(G->Cause);
    }
    for (const Guard *G = Read.Path; G; G = G->Outer) {
      if (Guards.contains(G))
        SharesLoop |= G->Repeats != nullptr;
      else if ((Met.contains(Pool.negate(G->Condition)) &&
                !G->Condition->Loops) ||
               (Switches.contains(G->Cause) && !G->Condition->is(Op::Or)))
        return false;
    }
    return &Read > &Launched || SharesLoop;
  }

  Fix insertCheck(const Event &Launched, const Uses &In,
                  const ASTContext &Context) const {
    const auto &Call = *cast<Expr>(stmtOf(Launched.Site));
    const SourceLocation End = semicolonAfter(Call, Context);
    const Stmt *Parent = In.parent(Call);
    while (isa_and_nonnull<SwitchCase>(Parent))
      Parent = In.parent(*Parent);
    if (CheckMacro.empty() || End.isInvalid() ||
        !isa_and_nonnull<CompoundStmt>(Parent) ||
        runsOnDevice(*functionOf(Launched.In->Function)))
      return {};
    const bool IsWhole = StringRef(CheckMacro).ends_with(")");
    return {insertAfter(Call.getBeginLoc(), End,
                        CheckMacro + (IsWhole ? ";" : "(cudaGetLastError());"),
                        Context)};
  }

  void examine(Program &Unit) override {
    llvm::DenseMap<const FunctionDecl *, std::unique_ptr<Uses>> Known;
    const auto UsesAround = [&](const Event &E) -> const Uses & {
      std::unique_ptr<Uses> &In = Known[functionOf(E.In->Function)];
      if (!In)
        In = std::make_unique<Uses>(*functionOf(E.In->Function));
      return *In;
    };
    for (const Trace *Code : Unit.launchers()) {
      std::vector<const Event *> Reads;
      for (const Event &E : Code->Events) {
        const auto *Call = E.Kind == Event::StatusRead
                               ? dyn_cast<CallExpr>(stmtOf(E.Site))
                               : nullptr;
        const bool IsQuery = Call && Call->getDirectCallee() &&
                             isLibrary(*Call->getDirectCallee());
        if (E.Kind == Event::StatusRead &&
            (!IsQuery || !isa<DeclStmt>(UsesAround(E).parent(*Call)) ||
             isUsed(*Call, UsesAround(E))))
          Reads.push_back(&E);
      }
      for (const Event &E : Code->Events) {
        // In a template without instances, any call may be the check.
        if (E.Kind != Event::Launched || E.Start->IsForwarded ||
            functionOf(Code->Function)->isDependentContext() ||
            (E.Start->Kind != LaunchKind::Chevrons &&
             isUsed(*stmtOf(E.Site), UsesAround(E))) ||
            llvm::any_of(llvm::reverse(Reads), [&](const Event *Read) {
              return canFollow(E, *Read, Unit.terms());
            }))
          continue;
        warn(beginOf(E.Site),
             "the status of this launch is never read, so a rejected launch "
             "goes unnoticed; check cudaGetLastError() after it",
             insertCheck(E, UsesAround(E), Unit.context()));
      }
    }
  }
};

} // namespace

DEFINE_CHECK(UncheckedLaunch)

} // namespace cudatidy
