#include "Check.h"
#include "fixes/Hoisting.h"
#include "fixes/Promises.h"
#include "source/Walk.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {
namespace {

class RestrictLocal : public Check {
public:
  using Check::Check;

private:
  /// Whether a statement runs conditionally or repeatedly.
  static bool isNested(const Stmt &Declaration, const Uses &In) {
    const Stmt *Child = &Declaration;
    for (const Stmt *S = In.parent(*Child); S && !isa<LambdaExpr>(S);
         Child = S, S = In.parent(*S)) {
      const auto *If = dyn_cast<IfStmt>(S);
      const auto *Do = dyn_cast<DoStmt>(S);
      const auto *Once =
          Do ? dyn_cast<IntegerLiteral>(Do->getCond()->IgnoreParenImpCasts())
             : nullptr;
      if (If ? !If->isConstexpr() && Child != If->getInit() &&
                   Child != If->getConditionVariableDeclStmt()
             : isa<SwitchStmt>(S) ||
                   (isLoop(*S) && !(Once && Once->getValue() == 0)))
        return true;
    }
    return false;
  }

  /// In `const float *__restrict__ row = in + i`, a restrict `in` has promised
  /// it all.
  static bool derivesFromRestrictParameter(const VarDecl &Local) {
    unsigned Promised = 0, Others = 0;
    forEach<Expr>(Local.getInit(), [&](const Expr &Part) {
      if (!isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr>(Part) ||
          !Part.getType()->isPointerType())
        return;
      const auto *Name = dyn_cast<DeclRefExpr>(&Part);
      ++(Name && isa<ParmVarDecl>(Name->getDecl()) &&
                 isRestrict(Name->getDecl()->getType())
             ? Promised
             : Others);
    });
    return Promised > 0 && Others == 0;
  }

  /// The restrict locals in one statement of the function's body.
  struct Group {
    SmallVector<const VarDecl *> All, Movable;
    llvm::DenseSet<const VarDecl *> Doubtful;
  };

  void report(const Group &Locals, const Stmt *Target, const Hoister &Mover) {
    // One may be made from another, so the first finding's fix moves them all.
    SmallVector<const VarDecl *> Moved;
    const Fix Edits =
        Target ? Mover.hoist(Locals.Movable, *Target, Moved) : Fix();
    const bool NeedsReview = llvm::any_of(Moved, [&](const VarDecl *Each) {
      return Locals.Doubtful.contains(Each);
    });
    for (const VarDecl *Local : Locals.All) {
      const bool IsFirst = !Moved.empty() && Moved.front() == Local;
      if (warn(Local->getLocation(),
               "nvcc loses restrict on " + quoted(*Local) +
                   " in a branch or loop; declare it at the top of the "
                   "function, or pass it to a helper's restrict parameter",
               IsFirst && !NeedsReview ? Edits : Fix()) &&
          IsFirst && NeedsReview)
        note(Local->getLocation(),
             "move it to the top, if no other pointer of this function reaches "
             "the same memory",
             Edits);
    }
  }

  void checkFunction(const FunctionDecl &Function, Index &Functions) {
    const Hoister Mover(Function, Functions);
    const RestrictScopes Scopes(Function, Mover.text());
    const Uses &In = Mover.uses();
    llvm::MapVector<const Stmt *, Group> ByStatement;
    forEachVariable(Function.getBody(), [&](const VarDecl &Local,
                                            const DeclStmt &Declaration) {
      if (Local.getDeclContext() != &Function || !isRestrict(Local.getType()) ||
          !isNested(Declaration, In) || derivesFromRestrictParameter(Local))
        return;
      Group &Own = ByStatement[topLevelStatement(Declaration, Function, In)];
      Own.All.push_back(&Local);
      const WiderPromise AtTop = Scopes.atTop(Local, Declaration);
      if (AtTop != WiderPromise::MayBreak && !isSilenced(Local.getLocation()))
        Own.Movable.push_back(&Local);
      if (AtTop == WiderPromise::UpToCallers)
        Own.Doubtful.insert(&Local);
    });
    for (const auto &[Target, Locals] : ByStatement)
      report(Locals, Target, Mover);
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : writtenFunctions(Unit))
      if (runsOnDevice(*Function) &&
          Unit.index().outline(*Function).has(Outline::RestrictLocals))
        checkFunction(*Function, Unit.index());
  }
};

} // namespace

DEFINE_CHECK(RestrictLocal)

} // namespace cudatidy
