// What clangd keeps and shows of CUDA's declarations.
#include "cuda/Spaces.h"
#include "tools/clangd/Hooks.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Lex/PPCallbacks.h"

namespace cudatidy {
namespace {

/// clangd skips the function bodies in headers. The checks need those of device
/// code, and of the host code that launches it.
class BodyKeeper : public PreambleCallbacks {
public:
  explicit BodyKeeper(PreambleCallbacks &Stock) : Stock(Stock) {}

  void BeforeExecute(CompilerInstance &Compiler) override {
    Stock.BeforeExecute(Compiler);
  }
  void AfterExecute(CompilerInstance &Compiler) override {
    Stock.AfterExecute(Compiler);
  }
  void AfterPCHEmitted(ASTWriter &Writer) override {
    Stock.AfterPCHEmitted(Writer);
  }
  void HandleTopLevelDecl(DeclGroupRef Group) override {
    Stock.HandleTopLevelDecl(Group);
  }
  std::unique_ptr<PPCallbacks> createPPCallbacks() override {
    return Stock.createPPCallbacks();
  }
  CommentHandler *getCommentHandler() override {
    return Stock.getCommentHandler();
  }

  bool shouldSkipFunctionBody(Decl *Declaration) override {
    const FunctionDecl *Function = Declaration->getAsFunction();
    return (!Function || isLibrary(*Function)) &&
           Stock.shouldSkipFunctionBody(Declaration);
  }

private:
  PreambleCallbacks &Stock;
};

/// The prelude has made annotations of these, which a hover leaves out.
StringRef spaceOf(const Decl &Declaration) {
  if (const auto *Variable = dyn_cast<VarDecl>(&Declaration))
    return memorySpace(*Variable) == MemorySpace::Shared ? "__shared__ " : "";
  const FunctionDecl *Function = Declaration.getAsFunction();
  if (!Function || !runsOnDevice(*Function) || isLambdaCallOperator(Function))
    return "";
  return isKernel(*Function)           ? "__global__ "
         : runsOnlyOnDevice(*Function) ? "__device__ "
                                       : "__host__ __device__ ";
}

} // namespace

llvm::ErrorOr<PrecompiledPreamble>
buildPreamble(const CompilerInvocation &Invocation,
              const llvm::MemoryBuffer *Text, PreambleBounds Bounds,
              PreambleDiagnostics Diagnostics,
              IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files,
              std::shared_ptr<PCHContainerOperations> Operations, bool InMemory,
              StringRef Storage, PreambleCallbacks &Callbacks) {
  BodyKeeper Keeper(Callbacks);
  return stock::buildPreamble(
      Invocation, Text, Bounds, std::forward<PreambleDiagnostics>(Diagnostics),
      std::move(Files), std::move(Operations), InMemory, Storage,
      Invocation.getLangOpts().CUDA ? Keeper : Callbacks);
}

/// The intrinsics, such as __shfl_xor_sync, and types such as __half2.
bool hasReservedName(const Decl &Declaration) {
  const auto *Named = dyn_cast<NamedDecl>(&Declaration);
  const StringRef Name = Named ? nameOf(*Named) : "";
  const FunctionDecl *Function = Declaration.getAsFunction();
  const bool IsPublic =
      Function
          ? runsOnDevice(*Function) && Name.starts_with("__") &&
                Name.size() > 2 && clang::isLowercase(Name[2]) &&
                !Name.contains("_impl") && !Name.starts_with("__cuda") &&
                !Name.starts_with("__internal") &&
                (!Name.starts_with("__nv") || Name.starts_with("__nv_atomic"))
          : isa<TagDecl>(Declaration) && (Name.starts_with("__half") ||
                                          Name.starts_with("__nv_bfloat") ||
                                          Name.starts_with("__nv_fp"));
  const StringRef Namespace = outermostNamespace(Declaration);
  return !(IsPublic && (Namespace.empty() || Namespace == BuiltinNamespace)) &&
         stock::hasReservedName(Declaration);
}

bool hasReservedScope(const DeclContext &Scope) {
  const auto *Namespace = dyn_cast<NamespaceDecl>(&Scope);
  return !(Namespace && nameOf(*Namespace) == BuiltinNamespace) &&
         stock::hasReservedScope(Scope);
}

void printDeclaration(const Decl *Declaration, raw_ostream &OS,
                      const PrintingPolicy &Policy, unsigned Indent,
                      bool PrintsInstance) {
  const StringRef Space =
      Policy.PolishForDeclaration &&
              Declaration->getASTContext().getLangOpts().CUDA
          ? spaceOf(*Declaration)
          : "";
  std::string Text;
  llvm::raw_string_ostream Own(Text);
  stock::printDeclaration(Declaration, Space.empty() ? OS : Own, Policy, Indent,
                          PrintsInstance);
  if (Space.empty())
    return;
  const auto [Before, After] = StringRef(Text).split("thread_local ");
  if (!After.empty()) {
    OS << Before << Space << After;
    return;
  }
  // The space follows a template's parameters.
  size_t Start = 0;
  for (int Depth = 0;
       StringRef(Text).starts_with("template") && Start < Text.size();) {
    Depth += static_cast<int>(Text[Start] == '<') -
             static_cast<int>(Text[Start] == '>');
    if (Text[Start++] == '>' && Depth == 0) {
      ++Start;
      break;
    }
  }
  OS << StringRef(Text).take_front(Start) << Space
     << StringRef(Text).substr(Start);
}

} // namespace cudatidy
