#include "compile/Dialect.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/PPCallbacks.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace cudatidy {
namespace {

/// The text from an error up to the end of its statement.
StringRef textAt(const Diagnostic &Error) {
  const SourceManager &Sources = Error.getSourceManager();
  const auto [File, Offset] =
      Sources.getDecomposedSpellingLoc(Error.getLocation());
  return Sources.getBufferData(File).substr(Offset).split(';').first;
}

bool namesGlobalAttribute(const Diagnostic &Error) {
  SmallString<64> Text;
  Error.FormatDiagnostic(Text);
  return StringRef(Text).contains("'global'");
}

/// Whether nvcc accepts the code, and Clang still builds its AST.
bool isTolerated(const Diagnostic &Error) {
  switch (Error.getID()) {
  // PTX, read as the host's assembly.
  case diag::err_asm_invalid_escape:
  case diag::err_asm_invalid_input_constraint:
  case diag::err_asm_invalid_output_constraint:
  case diag::err_asm_invalid_input_size:
  case diag::err_asm_invalid_output_size:
  case diag::err_asm_unknown_register_name:
  case diag::err_invalid_asm_value_for_constraint:
  // Requests to unroll, which nvcc ignores with a warning at most.
  case diag::err_pragma_loop_precedes_nonloop:
  case diag::err_pragma_loop_compatibility:
  case diag::err_pragma_loop_invalid_argument_type:
  case diag::err_requires_positive_value:
  // Every function is __host__ __device__ here, whatever it was declared.
  case diag::err_ref_bad_target:
  case diag::err_ref_bad_target_global_initializer:
  case diag::err_cuda_device_exceptions:
  case diag::err_cuda_vla:
  case diag::err_capture_bad_target:
  // `alignas(64) CUtensorMap map;`, whose type asks for 128.
  case diag::err_alignas_underaligned:
  // `typename A<T>::Inner<int>`, where Clang supplies the keyword itself.
  case diag::err_missing_dependent_template_keyword:
  // `for (int N = 0; ...)` in a `template <int N>`.
  case diag::err_template_param_shadow:
  // `__restrict__ T *p`, where T is no pointer. Clang drops the qualifier.
  case diag::err_typecheck_invalid_restrict_not_pointer:
  // A default argument that only a template's second declaration has.
  case diag::err_param_default_argument_template_redecl:
  // A `case` after a declaration with an initialiser.
  case diag::err_switch_into_protected_scope:
    return true;
  case diag::err_attributes_are_not_compatible: // A kernel that is redeclared.
    return namesGlobalAttribute(Error);
  case diag::err_static_assert_failed:
  case diag::err_static_assert_requirement_failed:
    // The prelude can only approximate the traits of lambdas.
    return textAt(Error).contains("__nv_is_extended_");
  case diag::err_attributes_not_allowed: // After __shared__.
  case diag::err_attribute_not_type_attr:
    return textAt(Error).starts_with("alignas");
  default:
    return false;
  }
}

class ErrorFilter : public DiagnosticConsumer {
public:
  explicit ErrorFilter(DiagnosticsEngine &Engine)
      : Next(*Engine.getClient()), Owned(Engine.takeClient()) {}

  void BeginSourceFile(const LangOptions &Language,
                       const Preprocessor *PP) override {
    Next.BeginSourceFile(Language, PP);
  }
  void EndSourceFile() override { Next.EndSourceFile(); }

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    if (Level != DiagnosticsEngine::Note)
      Dropping = isTolerated(Info);
    if (Dropping)
      return;
    DiagnosticConsumer::HandleDiagnostic(Level, Info);
    Next.HandleDiagnostic(Level, Info);
  }

private:
  DiagnosticConsumer &Next;
  std::unique_ptr<DiagnosticConsumer> Owned;
  bool Dropping = false;
};

/// Gives Clang a rewritten copy of a file before it reads the file.
class Rewriter : public PPCallbacks {
public:
  using Rule = std::optional<std::string> (*)(StringRef);

  Rewriter(SourceManager &Sources, Rule Change)
      : Sources(Sources), Change(Change) {}

  void rewrite(OptionalFileEntryRef File) {
    if (!File || !Seen.insert(&File->getFileEntry()).second)
      return;
    const auto Buffer = Sources.getMemoryBufferForFileOrNone(*File);
    if (!Buffer)
      return;
    if (const auto Joined = Change(Buffer->getBuffer()))
      Sources.overrideFileContents(*File, llvm::MemoryBuffer::getMemBufferCopy(
                                              *Joined, File->getName()));
  }

  void InclusionDirective(SourceLocation, const Token &, StringRef, bool,
                          CharSourceRange, OptionalFileEntryRef File, StringRef,
                          StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    rewrite(File);
  }

private:
  SourceManager &Sources;
  Rule Change;
  llvm::DenseSet<const FileEntry *> Seen;
};

bool includesPrelude(const CompilerInstance &Compiler) {
  return llvm::any_of(
      Compiler.getPreprocessorOpts().Includes,
      [](StringRef File) { return File.ends_with(PreludeName); });
}

class DialectAction : public PluginASTAction {
  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &) override {
    return Compiler.getLangOpts().CUDA;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    Preprocessor &PP = Compiler.getPreprocessor();
    const bool IsNvcc = includesPrelude(Compiler);
    if (IsNvcc) {
      DiagnosticsEngine &Engine = Compiler.getDiagnostics();
      Engine.setClient(std::make_unique<ErrorFilter>(Engine).release());
      PP.setPredefines("#define __CUDA_TIDY_DIALECT__ 1\n" +
                       PP.getPredefines());
      orderFolders(Compiler);
    }
    SourceManager &Sources = Compiler.getSourceManager();
    auto Files =
        std::make_unique<Rewriter>(Sources, IsNvcc ? respell : withLineFeeds);
    Files->rewrite(Sources.getFileEntryRefForID(Sources.getMainFileID()));
    PP.addPPCallbacks(std::move(Files));
    return std::make_unique<ASTConsumer>();
  }
};

const FrontendPluginRegistry::Add<DialectAction>
    Registration("cuda-tidy-dialect", "Parses what nvcc accepts");

} // namespace
} // namespace cudatidy
