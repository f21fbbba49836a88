#include "parse/Frontend.h"
#include "Checks.h"
#include "analysis/Contract.h"
#include "analysis/Proofs.h"
#include "analysis/Summarise.h"
#include "analysis/Verdicts.h"
#include "clang-tidy/ClangTidy.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "compile/Files.h"
#include "costs/Explanation.h"
#include "launch/Dump.h"
#include "parse/Functions.h"
#include "parse/HostOnly.h"
#include "parse/Parse.h"
#include "parse/Survey.h"
#include "project/Config.h"
#include "project/TidyContext.h"
#include "reproduce/Scenario.h"
#include "reproduce/Setup.h"
#include "source/Gaps.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Our checks match only the unit itself, so the matchers' walk over all its
/// nodes can be left out.
void runCudaChecks(tidy::ClangTidyContext &Tidy, StringRef File,
                   CompilerInstance &Compiler) {
  ASTContext &AST = Compiler.getASTContext();
  Preprocessor &PP = Compiler.getPreprocessor();
  Tidy.setSourceManager(&AST.getSourceManager());
  Tidy.setCurrentFile(File);
  Tidy.setASTContext(&AST);
  tidy::ClangTidyCheckFactories Factories;
  registerChecks(Factories);
  const auto Checks = Factories.createChecksForLanguage(&Tidy);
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

class Analysis : public Parse {
public:
  Analysis(const CompileCommand &Command, const Config &Settings,
           const Shortcuts &Allowed, ArrayRef<Repair> Repairs, LinkSetup Links,
           llvm::function_ref<void(LinkSetup &)> WhenParsed)
      : Parse(Command, Allowed, Repairs), Settings(Settings),
        Links(std::move(Links)), WhenParsed(WhenParsed), Tidy(Settings.Options),
        Factory(Tidy.Context) {
    expectProofOfFixes();
    Check::MakeProgram = [this](ASTContext &AST, ProjectNames Names,
                                Preprocessor *PP) {
      Checked =
          std::make_shared<Program>(AST, std::move(Names), PP, this->Links);
      Checked->WantsProofs = this->Links.WantsProofs;
      return Checked;
    };
    Check::WatchWitness = [this](StringRef Name, SourceLocation Where,
                                 const ShownViolation &Found,
                                 const Recording &Run) {
      const Place At =
          Converter.placeOf(Where, Checked->context().getSourceManager());
      Runs.try_emplace({Name.str(), At.File.str(), At.Offset},
                       describeScenario(Found, Run, *Checked),
                       writeSetup(Found, Run, *Checked));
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

  void addKernels(const FileVerdicts &All, const SourceManager &Sources) {
    const auto Locate = [&](SourceLocation Where) {
      return Converter.locate(Converter.placeOf(Where, Sources));
    };
    Made.LacksProofs = !Checked->WantsProofs && !All.Kernels.empty();
    for (const KernelVerdicts &Each : All.Kernels) {
      KernelRow &Row = Made.Kernels.emplace_back();
      Row.Where = Locate(Each.Kernel->getLocation());
      Row.Name = Each.Kernel->getQualifiedNameAsString();
      Row.HasInstance = Each.HasInstance;
      Row.Contract = Each.Sample ? contractOf(*Each.Sample, *Checked) : "";
      for (auto [Asked, Own, Given] :
           llvm::zip(AllQuestions, Row.Answers, Each.Answers)) {
        Own = {Given.Is, All.Asked.count(Asked) != 0};
        if (Asked != Question::Alignment)
          Own.Reasons = reasonsFor(Each.shown(Asked), Checked->ProofEffort > 1);
      }
      for (const Event *Started : Each.Launches)
        Row.Launches.push_back(
            Locate(Checked->symbols().locate(Started->Site)));
    }
  }

  void addGaps(const FileVerdicts &All, const SourceManager &Sources) {
    const auto Add = [&](const FunctionDecl &Function, std::string Reason,
                         bool LacksInstance) {
      Made.Gaps.push_back(
          {Converter.locate(Converter.placeOf(Function.getLocation(), Sources)),
           Function.getQualifiedNameAsString(), std::move(Reason),
           LacksInstance});
    };
    llvm::DenseSet<const Decl *> Dormant;
    for (const ParseErrors::Error &Each : Errors.all())
      if (const auto *Function = dyn_cast_or_null<FunctionDecl>(Each.Template);
          Function && Dormant.insert(Function).second && isKernel(*Function) &&
          !isSystem(*Function))
        Add(*Function, describe(Limit::Dormant).str(), /*LacksInstance=*/true);
    for (const auto &[Function, Reached] : All.Gaps)
      // A parse error says more, and is reported already. A kernel's gap goes
      // with its verdict.
      if (!Dormant.contains(Function->getCanonicalDecl()) &&
          (Reached != Limit::Broken || !Errors.first() || isKernel(*Function)))
        Add(*Function, describe(Reached).str(),
            Reached == Limit::NoInstance || Reached == Limit::StandIn);
  }

  /// Notes, for each finding, whose callers have a say on the launch that it
  /// names.
  void addLaunchers(const SourceManager &Sources) {
    std::multimap<std::pair<StringRef, unsigned>, StringRef> ByPlace;
    for (const auto &[Started, Function] : Checked->linkage().launchers()) {
      const Place Where =
          Converter.placeOf(Checked->symbols().locate(Started->Site), Sources);
      ByPlace.emplace(std::pair(Where.File, Where.Offset), wordOf(*Function));
    }
    for (Finding &Each : Made.Findings)
      for (const Message &Said :
           llvm::concat<Message>(MutableArrayRef(Each.Warning), Each.Notes))
        for (const StringRef Name : llvm::make_second_range(llvm::make_range(
                 ByPlace.equal_range({Said.Where.File, Said.Where.Offset}))))
          if (!llvm::is_contained(Each.Launchers, Name))
            Each.Launchers.push_back(Name.str());
  }

  void addRuns() {
    for (Finding &Each : Made.Findings)
      if (const auto Run = Runs.find(
              {Each.Check, Each.Warning.Where.File, Each.Warning.Where.Offset});
          Run != Runs.end()) {
        std::tie(Each.Scenario, Each.Setup) = Run->second;
        Each.Unit = Converter.pathOf(Command.Filename);
      }
  }

  void addFacts() {
    if (!Checked->UnreadFacts.empty())
      Made.ParseError = *Checked->UnreadFacts.begin();
    for (const StatedFact &Each : Checked->names().Facts)
      (llvm::any_of(Checked->index().functions(),
                    [&](const FunctionDecl *Function) {
                      return Each.isAbout(*Function);
                    })
           ? Made.Assumed
           : Made.Absent)
          .push_back(Each.Function);
  }

  void addSummary() {
    // Clang drops a statement that it cannot parse, which may be the one that
    // keeps two pointers apart.
    Made.Exports = summarise(*Checked, /*WithCode=*/!Errors.first());
    for (std::string &File : Made.Exports.Files)
      File = Converter.pathOf(File);
  }

  void finish(CompilerInstance &Compiler) override {
    if (Allowed.any() && Errors.mayBeOfShortcuts())
      return; // The file will be parsed again.
    if (!Checked && Errors.all().empty())
      WhenParsed(Links);
    if (Links.IsPlain || Allowed.SkipLibraryBodies)
      runCudaChecks(Tidy.Context, Command.Filename, Compiler);
    if (!Checked)
      Check::MakeProgram(Compiler.getASTContext(),
                         projectNames(Settings.Options),
                         &Compiler.getPreprocessor());
    const FileVerdicts Verdicts = concludeVerdicts(*Checked);
    addFacts();
    addGaps(Verdicts, Compiler.getSourceManager());
    addKernels(Verdicts, Compiler.getSourceManager());
    Made.DropsHostWork = dropsHostWork(Made.ProjectFiles, Checked->index(),
                                       Compiler.getPreprocessor(),
                                       Compiler.getASTContext(), Converter);
    if (Links.Summarises)
      addSummary();
    if (!Settings.Dumped.empty() || Settings.ExplainsCosts) {
      Program Unit(Compiler.getASTContext(), projectNames(Settings.Options));
      Made.Dump = Settings.ExplainsCosts ? explainCosts(Unit)
                                         : dumpTraces(Settings.Dumped, Unit);
      std::tie(Unit.Effort, Unit.ProofEffort) =
          std::tie(Checked->Effort, Checked->ProofEffort);
      if (Unit.ProofEffort > 1)
        Made.Dump += dumpProofs(Settings.Dumped, Unit);
    }
    llvm::StringSet<> Project;
    for (const ProjectFile &File : Made.ProjectFiles)
      Project.insert(File.Path);
    for (const tidy::ClangTidyError &Each : Tidy.Consumer.take())
      if (Finding Next = Converter.convert(Each);
          Project.contains(Next.Warning.Where.File))
        Made.Findings.push_back(std::move(Next));
    addRuns();
    const ProjectFunctions Functions(Compiler.getASTContext(), Converter);
    Functions.review(Made.Findings, Errors.all());
    addLaunchers(Compiler.getSourceManager());
    Made.Declarations = Functions.declarations(Made.ProjectFiles);
  }

  const Config &Settings;
  LinkSetup Links;
  llvm::function_ref<void(LinkSetup &)> WhenParsed;
  std::shared_ptr<Program> Checked;
  /// By a finding's check and place: its Scenario and its Setup.
  std::map<std::tuple<std::string, std::string, unsigned>,
           std::pair<std::string, std::string>>
      Runs;
  TidyContext Tidy;
  tidy::ClangTidyASTConsumerFactory Factory;
};

class Surveying : public Parse {
public:
  Surveying(const CompileCommand &Command, const Config &Settings,
            const Inquiry &Asked, const Shortcuts &Allowed,
            ArrayRef<Repair> Repairs)
      : Parse(Command, Allowed, Repairs), Settings(Settings), Asked(Asked) {}

private:
  std::vector<Mark> findings(CompilerInstance &Compiler) {
    tidy::ClangTidyOptions Options = Settings.Options;
    for (const CheckInfo &Each : allChecks())
      if (Each.OnByDefault && Each.Class == FindingClass::Fault)
        Options.Checks = (Options.Checks.value_or("") + "," + Each.Name).str();
    TidyContext Tidy(Options);
    Tidy.Consumer.BeginSourceFile(Compiler.getLangOpts(), nullptr);
    runCudaChecks(Tidy.Context, Command.Filename, Compiler);
    std::vector<Mark> Found;
    for (const tidy::ClangTidyError &Each : Tidy.Consumer.take())
      Found.push_back({Converter.pathOf(Each.Message.FilePath),
                       Each.Message.FileOffset, Each.DiagnosticName});
    return Found;
  }

  void configure(CompilerInvocation &Invocation) override {
    for (const FileChange &Each : Asked.Changes)
      Invocation.getPreprocessorOpts().addRemappedFile(
          Each.Path,
          llvm::MemoryBuffer::getMemBufferCopy(Each.after(), Each.Path)
              .release());
  }

  void finish(CompilerInstance &Compiler) override {
    Made.Seen =
        takeSurvey(Compiler.getASTContext(), Asked, Made.ProjectFiles, Errors,
                   Converter, [&] { return findings(Compiler); });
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

  const Config &Settings;
  const Inquiry &Asked;
};

} // namespace

Result analyse(const CompileCommand &Command, const Config &Settings,
               const Shortcuts &Allowed, ArrayRef<Repair> Repairs,
               const LinkSetup &Links,
               llvm::function_ref<void(LinkSetup &)> WhenParsed) {
  return Analysis(Command, Settings, Allowed, Repairs, Links, WhenParsed).run();
}

Result survey(const CompileCommand &Command, const Config &Settings,
              const Inquiry &Asked, const Shortcuts &Allowed,
              ArrayRef<Repair> Repairs) {
  return Surveying(Command, Settings, Asked, Allowed, Repairs).run();
}

} // namespace cudatidy
