#include "Check.h"
#include "fixes/Hoisting.h"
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

  /// At the top, the promise covers more code, which must not use the memory
  /// by its old name.
  static bool keepsPromise(const VarDecl &Local, const Stmt &Scope,
                           const Uses &In) {
    bool Result = true;

    forEach<DeclRefExpr>(Local.getInit(), [&](const DeclRefExpr &Source) {
      const auto *Part = dyn_cast_or_null<MemberExpr>(In.parent(Source));
      if (!isa<VarDecl>(Source.getDecl()) ||
          Source.getType()->isArithmeticType() ||
          builtinVariable(*Source.getDecl()) ||
          (Part && Part->getType()->isArithmeticType()))
        return;
      Result &= llvm::all_of(
          In.references(*Source.getDecl()), [&](const DeclRefExpr *Other) {
            const auto *OtherPart =
                dyn_cast_or_null<MemberExpr>(In.parent(*Other));
            return In.contains(&Scope, Other) ||
                   (Part && OtherPart &&
                    Part->getMemberDecl() != OtherPart->getMemberDecl());
          });
    });
    return Result;
  }

  void checkFunction(const FunctionDecl &Function, Index &Functions) {
    const Hoister Mover(Function, Functions);
    const Uses &In = Mover.uses();
    llvm::MapVector<const Stmt *, std::pair<SmallVector<const VarDecl *>,
                                            SmallVector<const VarDecl *>>>
        ByStatement;
    forEachVariable(Function.getBody(), [&](const VarDecl &Local,
                                            const DeclStmt &Declaration) {
      if (Local.getDeclContext() != &Function || !isRestrict(Local.getType()) ||
          !isNested(Declaration, In) || derivesFromRestrictParameter(Local))
        return;
      auto &[All, Movable] =
          ByStatement[topLevelStatement(Declaration, Function, In)];
      All.push_back(&Local);
      if (keepsPromise(Local, *In.parent(Declaration), In))
        Movable.push_back(&Local);
    });
    for (const auto &[Target, Locals] : ByStatement) {
      // One may be made from another, so the first finding's fix moves them
      // all.
      SmallVector<const VarDecl *> Moved;
      const Fix Edits =
          Target ? Mover.hoist(Locals.second, *Target, Moved) : Fix();
      for (const VarDecl *Local : Locals.first)
        warn(Local->getLocation(),
             "nvcc loses restrict on " + quoted(*Local) +
                 " in a branch or loop; declare it at the top of the function, "
                 "or pass it to a helper's restrict parameter",
             !Moved.empty() && Moved.front() == Local ? Edits : Fix());
    }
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
