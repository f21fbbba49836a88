#include "Check.h"
#include "cuda/Launches.h"
#include "models/Runtime.h"
#include "source/Text.h"
#include "source/Uses.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

class UncheckedCall : public Check {
public:
  using Check::Check;

private:
  /// A statement of its own, and not the condition or the value of one.
  static bool isDropped(const CallExpr &Call, const Uses &In) {
    const Stmt *Own = &Call, *Parent = In.parent(Call);
    while (isa_and_nonnull<ExprWithCleanups>(Parent))
      Parent = In.parent(*(Own = Parent));
    if (const auto *If = dyn_cast_or_null<IfStmt>(Parent))
      return If->getCond() != Own;
    return isa_and_nonnull<CompoundStmt, ForStmt, WhileStmt, DoStmt,
                           CXXForRangeStmt, SwitchCase, LabelStmt>(Parent) &&
           !isa_and_nonnull<StmtExpr>(In.parent(*Parent));
  }

  void examine(Program &Unit) override {
    const std::string Macro = optionOf("cuda-unchecked-launch.CheckMacro");
    for (const FunctionDecl *Function : Unit.index().functions()) {
      if (runsOnDevice(*Function) || !Unit.isAnalysed(*Function))
        continue;
      std::optional<Uses> In;
      forEach<CallExpr>(Function->getBody(), [&](const CallExpr &Call) {
        const FunctionDecl *Callee = Call.getDirectCallee();
        // A bare `cudaGetLastError();` is there to clear the error.
        if (!Callee || !isStatus(Callee->getReturnType()) ||
            !isLibrary(*Callee) || launchKind(Call) ||
            readsLaunchStatus(*Callee) ||
            !isDropped(Call, In ? *In : In.emplace(*Function)))
          return;
        // The macro takes a status of the runtime, and may throw or return.
        const bool CanWrap = !Macro.empty() && Macro.back() != ')' &&
                             nameOf(*Callee).starts_with("cuda") &&
                             isWritten(Call.getSourceRange()) &&
                             !isa<CXXDestructorDecl>(Function);
        warn(Call.getBeginLoc(),
             "the status of " + quoted(*Callee) +
                 " is dropped, so a failure goes unnoticed; check it",
             CanWrap
                 ? Fix{FixItHint::CreateInsertion(Call.getBeginLoc(),
                                                  Macro + "("),
                       FixItHint::CreateInsertion(
                           afterToken(Call.getEndLoc(), Unit.context()), ")")}
                 : Fix());
      });
    }
  }
};

} // namespace

DEFINE_CHECK(UncheckedCall)

} // namespace cudatidy
