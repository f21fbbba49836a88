#include "source/StandIns.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/TemplateDeduction.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

static const FunctionDecl *instantiate(FunctionTemplateDecl &Template,
                                       QualType Type, Sema &Actions) {
  const SourceLocation Where = Template.getLocation();
  TemplateArgumentListInfo Arguments(Where, Where);
  for (const NamedDecl *Parameter : *Template.getTemplateParameters()) {
    const auto *OfType = dyn_cast<TemplateTypeParmDecl>(Parameter);
    if (!OfType || OfType->hasDefaultArgument() || OfType->isParameterPack())
      break;
    Arguments.addArgument(
        Actions.getTrivialTemplateArgumentLoc(Type, QualType(), Where));
  }
  const DiagnosticErrorTrap Errors(Actions.getDiagnostics());
  sema::TemplateDeductionInfo Info(Where);
  FunctionDecl *Instance = nullptr;
  if (Actions.DeduceTemplateArguments(&Template, &Arguments, Instance, Info) !=
      TemplateDeductionResult::Success)
    return nullptr;
  Actions.InstantiateFunctionDefinition(Where, Instance, /*Recursive=*/true);
  return Errors.hasErrorOccurred() || Instance->isInvalidDecl() ||
                 !Instance->hasBody()
             ? nullptr
             : Instance;
}

const FunctionDecl *standInFor(const FunctionDecl &Pattern, Preprocessor &PP) {
  // In each front end, the compiler is what loads the preprocessor's modules.
  const auto &Compiler = static_cast<CompilerInstance &>(PP.getModuleLoader());
  FunctionTemplateDecl *Template = Pattern.getDescribedFunctionTemplate();
  if (!Template || Template->getDeclContext()->isDependentContext() ||
      !Compiler.hasSema())
    return nullptr;
  Sema &Actions = Compiler.getSema();
  // Sema has forgotten the unit's scope, which delayed bodies are parsed in.
  const llvm::SaveAndRestore Scope(Actions.TUScope, Actions.getCurScope());
  DiagnosticsEngine &Engine = Actions.getDiagnostics();
  const bool WasSilent = Engine.getSuppressAllDiagnostics();
  Engine.setSuppressAllDiagnostics(true);
  const FunctionDecl *Instance =
      instantiate(*Template, Actions.Context.IntTy, Actions);
  if (!Instance)
    Instance = instantiate(*Template, Actions.Context.FloatTy, Actions);
  Engine.setSuppressAllDiagnostics(WasSilent);
  return Instance;
}

} // namespace cudatidy
