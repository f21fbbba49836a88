#include "Witness.h"
#include "fixes/Hoisting.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {
namespace {

class DivergentGroup : public Check {
public:
  using Check::Check;

private:
  struct Creation {
    const Event *Made;
    Split Cause;
    /// The variable that it initialises, and the statement to move that above.
    const VarDecl *Handle = nullptr;
    const Stmt *Branch = nullptr;
  };

  static void locate(Creation &Found, const Uses &In) {
    const Stmt *S = Found.Made->Site;
    while (isa_and_nonnull<Expr>(S))
      S = In.parent(*S);
    const auto *Declaration = dyn_cast_or_null<DeclStmt>(S);
    const auto *Handle = Declaration && Declaration->isSingleDecl()
                             ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                             : nullptr;
    if (!Handle || !groupScope(Handle->getType()) ||
        Found.Cause.At->In != Found.Made->In)
      return;
    // The branch, or for a jump the statement that holds both it and the
    // handle.
    while (S &&
           (!In.contains(S, Found.Cause.At->Cause) || isa<CompoundStmt>(S) ||
            !isa_and_nonnull<CompoundStmt>(In.parent(*S))))
      S = In.parent(*S);
    Found.Handle = Handle;
    Found.Branch = S;
  }

  void report(const Creation &Found, const Fix &Edits) {
    const Event &E = *Found.Made;
    const std::string Threads = scopeName(E.Operation.Threads);
    if (warn(siteUnder(E, Found.Cause).getBeginLoc(),
             E.Operation.Kind == Collective::WaitingCreation
                 ? "creating this group waits for the whole " + Threads +
                       ", but only some of its threads arrive, which can "
                       "deadlock; create it above the branch"
                 : "only some threads of the " + Threads +
                       " create this handle; that does not block, but NVIDIA "
                       "advises creating it above the branch",
             Edits))
      noteBarrierBehind(*this, E, Found.Cause);
  }

  void examine(Program &Unit) override {
    llvm::MapVector<const FunctionDecl *, std::vector<Creation>> ByFunction;
    for (const Trace *Code : Unit.deviceTraces(Outline::Collectives))
      for (const Event &E : Code->Events) {
        if (!E.Operation.isCreation() || E.Operation.Threads == DynamicScope)
          continue;
        for (const Split &Cause :
             splitsBefore(E, E.Operation.Threads, Unit.uniformity(*Code)))
          if (!Cause.isExit() &&
              (Cause.At->In == E.In ||
               E.Operation.Kind == Collective::WaitingCreation)) {
            ByFunction[E.In->Function].push_back({&E, Cause});
            break;
          }
      }
    for (auto &[Function, Creations] : ByFunction) {
      const Hoister Mover(*Function, Unit.index());
      // One handle may be made from another, so those of a branch move
      // together.
      llvm::MapVector<const Stmt *, SmallVector<const VarDecl *>> ByBranch;
      for (Creation &Found : Creations) {
        locate(Found, Mover.uses());
        if (Found.Branch)
          ByBranch[Found.Branch].push_back(Found.Handle);
      }
      llvm::DenseMap<const VarDecl *, Fix> Fixes;
      for (const auto &[Branch, Handles] : ByBranch) {
        SmallVector<const VarDecl *> Moved;
        const Fix Edits = Mover.hoist(Handles, *Branch, Moved);
        if (!Moved.empty())
          Fixes[Moved.front()] = Edits;
      }
      for (const Creation &Found : Creations)
        report(Found, Fixes.lookup(Found.Handle));
    }
  }
};

} // namespace

DEFINE_CHECK(DivergentGroup)

} // namespace cudatidy
