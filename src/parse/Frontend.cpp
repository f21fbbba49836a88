#include "parse/Frontend.h"
#include "Checks.h"
#include "analysis/Summarise.h"
#include "clang-tidy/ClangTidy.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "compile/Files.h"
#include "costs/Explanation.h"
#include "launch/Dump.h"
#include "parse/Functions.h"
#include "parse/Parse.h"
#include "parse/Survey.h"
#include "project/Config.h"
#include "project/TidyContext.h"
#include "source/Gaps.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace cudatidy {
namespace {

class Analysis : public Parse {
public:
  Analysis(const CompileCommand &Command, const Config &Settings,
           const Shortcuts &Allowed, ArrayRef<Repair> Repairs,
           const LinkSetup &Links)
      : Parse(Command, Allowed, Repairs), Settings(Settings), Links(Links),
        Tidy(Settings.Options), Factory(Tidy.Context) {
    expectProofOfFixes();
    Check::MakeProgram = [this](ASTContext &AST, ProjectNames Names,
                                Preprocessor *PP) {
      return Checked = std::make_shared<Program>(AST, std::move(Names), PP,
                                                 this->Links);
    };
  }

private:
  std::unique_ptr<ASTConsumer> start(CompilerInstance &Compiler,
                                     StringRef File) override {
    Tidy.Consumer.BeginSourceFile(Compiler.getLangOpts(), nullptr);
    return Allowed.SkipLibraryBodies || Links.IsPlain
               ? nullptr
               : Factory.createASTConsumer(Compiler, File);
  }

  /// Our checks match only the unit itself, so the matchers' walk over all its
  /// nodes can be left out.
  void runCudaChecks(ASTContext &AST, Preprocessor &PP) {
    Tidy.Context.setSourceManager(&AST.getSourceManager());
    Tidy.Context.setCurrentFile(Command.Filename);
    Tidy.Context.setASTContext(&AST);
    tidy::ClangTidyCheckFactories Factories;
    registerChecks(Factories);
    const auto Checks = Factories.createChecksForLanguage(&Tidy.Context);
    ast_matchers::MatchFinder Finder;
    for (const auto &Check : Checks) {
      Check->registerMatchers(&Finder);
      Check->registerPPCallbacks(AST.getSourceManager(), &PP, &PP);
      Check->onStartOfTranslationUnit();
    }
    Finder.match(*AST.getTranslationUnitDecl(), AST);
    for (const auto &Check : Checks)
      Check->onEndOfTranslationUnit();
  }

  void addGaps(const SourceManager &Sources) {
    for (const auto &[Function, Reached] : takeGaps()) {
      // A parse error says more, and is reported already.
      if (Reached == Limit::Broken && !Errors.places().empty())
        continue;
      Made.Gaps.push_back(
          {Converter.locate(
               Converter.placeOf(Function->getLocation(), Sources)),
           Function->getQualifiedNameAsString(), describe(Reached).str(),
           Reached == Limit::NoInstance || Reached == Limit::StandIn});
    }
  }

  void addSummary(CompilerInstance &Compiler) {
    if (!Checked)
      Check::MakeProgram(Compiler.getASTContext(),
                         projectNames(Settings.Options),
                         &Compiler.getPreprocessor());
    // Clang drops a statement that it cannot parse, which may be the one that
    // keeps two pointers apart.
    Made.Exports = summarise(*Checked, /*WithCode=*/Errors.getNumErrors() == 0);
    for (std::string &File : Made.Exports.Files)
      File = Converter.pathOf(File);
  }

  void finish(CompilerInstance &Compiler) override {
    if (Allowed.any() && Errors.mayBeOfShortcuts())
      return; // The file will be parsed again.
    if (Links.IsPlain ? !Links.Summarises : Allowed.SkipLibraryBodies)
      runCudaChecks(Compiler.getASTContext(), Compiler.getPreprocessor());
    addGaps(Compiler.getSourceManager());
    if (Links.Summarises)
      addSummary(Compiler);
    if (!Settings.Dumped.empty() || Settings.ExplainsCosts) {
      Program Unit(Compiler.getASTContext(), projectNames(Settings.Options));
      Made.Dump = Settings.ExplainsCosts ? explainCosts(Unit)
                                         : dumpTraces(Settings.Dumped, Unit);
    }
    llvm::StringSet<> Project;
    for (const ProjectFile &File : Made.ProjectFiles)
      Project.insert(File.Path);
    for (const tidy::ClangTidyError &Each : Tidy.Consumer.take())
      if (Finding Next = Converter.convert(Each);
          Project.contains(Next.Warning.Where.File))
        Made.Findings.push_back(std::move(Next));
    const ProjectFunctions Functions(Compiler.getASTContext(), Converter);
    Functions.review(Made.Findings, Errors.places());
    Made.Declarations = Functions.declarations(Made.ProjectFiles);
  }

  const Config &Settings;
  const LinkSetup &Links;
  std::shared_ptr<Program> Checked;
  TidyContext Tidy;
  tidy::ClangTidyASTConsumerFactory Factory;
};

class Surveying : public Parse {
public:
  Surveying(const CompileCommand &Command, const Inquiry &Asked,
            const Shortcuts &Allowed, ArrayRef<Repair> Repairs)
      : Parse(Command, Allowed, Repairs), Asked(Asked) {}

private:
  void configure(CompilerInvocation &Invocation) override {
    for (const FileChange &Each : Asked.Changes)
      Invocation.getPreprocessorOpts().addRemappedFile(
          Each.Path,
          llvm::MemoryBuffer::getMemBufferCopy(Each.after(), Each.Path)
              .release());
  }

  void finish(CompilerInstance &Compiler) override {
    Made.Seen = takeSurvey(Compiler.getASTContext(), Asked, Made.ProjectFiles,
                           Errors, Converter);
    // One program's header may be another's system header.
    llvm::StringSet<> Edited;
    for (const EditedFunction &Each : Asked.Functions)
      Edited.insert(llvm::sys::path::filename(Each.File));
    for (const Input &Each : Files->inputs())
      if (Each.Kind == Input::Read &&
          Edited.contains(llvm::sys::path::filename(Each.Path)))
        Made.ProjectFiles.push_back(
            {realPath(Each.Path), Each.Hash, Each.Path});
  }

  const Inquiry &Asked;
};

} // namespace

Result analyse(const CompileCommand &Command, const Config &Settings,
               const Shortcuts &Allowed, ArrayRef<Repair> Repairs,
               const LinkSetup &Links) {
  return Analysis(Command, Settings, Allowed, Repairs, Links).run();
}

Result survey(const CompileCommand &Command, const Inquiry &Asked,
              const Shortcuts &Allowed, ArrayRef<Repair> Repairs) {
  return Surveying(Command, Asked, Allowed, Repairs).run();
}

} // namespace cudatidy
