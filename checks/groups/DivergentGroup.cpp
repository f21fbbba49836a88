#include "Evidence.h"
#include "fixes/Hoisting.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {
namespace {

class DivergentGroup : public Check {
public:
  using Check::Check;

private:
  struct Creation : ShownViolation {
    /// The variable that it initialises, and the statement to move that above.
    const VarDecl *Handle = nullptr;
    const Stmt *Branch = nullptr;
  };

  static void locate(Creation &Found, const Uses &In) {
    const Stmt *S = stmtOf(Found.First.At->Site);
    while (isa_and_nonnull<Expr>(S))
      S = In.parent(*S);
    const auto *Declaration = dyn_cast_or_null<DeclStmt>(S);
    const auto *Handle = Declaration && Declaration->isSingleDecl()
                             ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
                             : nullptr;
    if (!Handle || !groupScope(Handle->getType()) ||
        Found.Cause->In != Found.First.At->In)
      return;
    // The branch, or for a jump the statement that holds both it and the
    // handle.
    while (S && (!In.contains(S, stmtOf(Found.Cause->Cause)) ||
                 isa<CompoundStmt>(S) ||
                 !isa_and_nonnull<CompoundStmt>(In.parent(*S))))
      S = In.parent(*S);
    Found.Handle = Handle;
    Found.Branch = S;
  }

  /// The lowest value that __CUDA_ARCH__ has in the build, or 0. Clang itself
  /// tells only that of the pass.
  unsigned oldestArchitecture() const {
    for (const StringRef Name : {"__CUDA_ARCH_LIST__", "__CUDA_ARCH__"}) {
      const MacroInfo *Macro =
          Macros->getMacroInfo(Macros->getIdentifierInfo(Name));
      unsigned Number = 0;
      if (Macro && !Macro->tokens_empty() &&
          llvm::to_integer(Macros->getSpelling(Macro->tokens().front()),
                           Number))
        return Number;
    }
    return 0;
  }

  /// `this_thread_block(scratch)`, in a build for sm_80 and later alone.
  bool waitsOnlyOnOlderGpus(const Event &E) const {
    const auto *Call = dyn_cast<CallExpr>(stmtOf(E.Site));
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    return Callee && nameOf(*Callee) == "this_thread_block" &&
           oldestArchitecture() >= 800;
  }

  std::string messageFor(const Event &E) const {
    const std::string Threads = scopeName(E.Operation.Threads);
    const bool Waits = E.Operation.Kind == Collective::WaitingCreation;
    if (Waits && !waitsOnlyOnOlderGpus(E))
      return "creating this group waits for the whole " + Threads +
             ", but only some of its threads arrive, which can deadlock; "
             "create it above the branch";
    return "only some threads of the " + Threads +
           " create this handle; that " +
           (Waits ? "blocks only in a build for less than sm_80"
                  : "does not block") +
           ", but " + IsAdvised.str() + " creating it above the branch";
  }

  void report(const Creation &Found, const Fix &Edits) {
    const Event &E = *Found.First.At;
    if (warn(siteUnder(E, *Found.Cause).getBeginLoc(), messageFor(E), Edits))
      noteDivergence(*this, Found);
  }

  void examine(Program &Unit) override {
    llvm::MapVector<const FunctionDecl *, std::vector<Creation>> ByFunction;
    for (const ShownViolation *Found :
         violationsOf(Question::Barriers,
                      {Violation::SkippedBarrier, Violation::AbsentLane}, Unit))
      if (const Event &E = *Found->First.At;
          E.Operation.isCreation() && Found->Cause->Kind != Guard::Exit &&
          (Found->Cause->In == E.In ||
           E.Operation.Kind == Collective::WaitingCreation))
        ByFunction[functionOf(E.In->Function)].push_back({*Found});
    for (auto &[Function, Creations] : ByFunction) {
      const Hoister Mover(*Function, Unit.index());
      // One handle may be made from another, so those of a branch move
      // together.
      llvm::MapVector<const Stmt *, SmallVector<const VarDecl *>> ByBranch;
      for (Creation &Found : Creations) {
        locate(Found, Mover.uses());
        if (Found.Branch &&
            !isSilenced(siteUnder(*Found.First.At, *Found.Cause).getBeginLoc()))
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
