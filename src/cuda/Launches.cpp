#include "cuda/Launches.h"

#include "cuda/Spaces.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringSwitch.h"

namespace cudatidy {

std::optional<LaunchKind> launchKind(const CallExpr &Call) {
  if (isa<CUDAKernelCallExpr>(Call))
    return LaunchKind::Chevrons;
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return std::nullopt;
  // With per-thread default streams, macros add this suffix.
  StringRef Name = nameOf(*Callee);
  Name.consume_back("_ptsz");
  return llvm::StringSwitch<std::optional<LaunchKind>>(Name)
      .Case("cudaLaunchKernel", LaunchKind::Runtime)
      .Case("cudaLaunchCooperativeKernel", LaunchKind::Cooperative)
      .Case("cudaLaunchKernelEx", LaunchKind::Extended)
      .Case("cudaLaunchKernelExC", LaunchKind::ExtendedC)
      .Case("cudaGraphAddKernelNode", LaunchKind::Graph)
      .Case("cuLaunchKernel", LaunchKind::Driver)
      .Case("cuLaunchCooperativeKernel", LaunchKind::DriverCooperative)
      .Default(std::nullopt);
}

bool readsLaunchStatus(const FunctionDecl &Function) {
  const StringRef Name = nameOf(Function);
  if (Name == "cudaGetLastError" || Name == "cudaPeekAtLastError")
    return true;
  const bool TakesStatus =
      llvm::any_of(Function.parameters(), [](const ParmVarDecl *Parameter) {
        return Parameter->getType()->isEnumeralType();
      });
  return !TakesStatus && !Function.hasBody() &&
         (Name.contains_insensitive("check") ||
          Name.contains_insensitive("last")) &&
         (Name.contains_insensitive("launch") ||
          Name.contains_insensitive("error") ||
          Name.contains_insensitive("kernel"));
}

const ParenExpr *commaInSize(const CXXConstructExpr &Made) {
  const auto *List =
      Made.getNumArgs() == 0
          ? nullptr
          : dyn_cast<ParenExpr>(Made.getArg(0)->IgnoreImpCasts());
  const auto *Comma =
      List ? dyn_cast<BinaryOperator>(List->IgnoreParens()) : nullptr;
  const CXXRecordDecl &Class = *Made.getConstructor()->getParent();
  return Comma && Comma->isCommaOp() && nameOf(Class) == "dim3" &&
                 Comma->getLHS()->getType()->isIntegerType() &&
                 !Comma->getLHS()->HasSideEffects(
                     Class.getASTContext(),
                     /*IncludePossibleEffects=*/false)
             ? List
             : nullptr;
}

} // namespace cudatidy
