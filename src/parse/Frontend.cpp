#include "parse/Frontend.h"
#include "Checks.h"
#include "clang-tidy/ClangTidy.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "parse/Diagnostics.h"
#include "parse/Functions.h"
#include "parse/Inputs.h"
#include "parse/LibraryBodies.h"
#include "project/Config.h"
#include "project/TidyContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Tooling/Tooling.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Calls a function when the unit has been parsed.
class AtEnd : public ASTConsumer {
public:
  explicit AtEnd(std::function<void(ASTContext &)> Call)
      : Call(std::move(Call)) {}
  void HandleTranslationUnit(ASTContext &Context) override { Call(Context); }

private:
  std::function<void(ASTContext &)> Call;
};

class FileFinder : public PPCallbacks {
public:
  FileFinder(const SourceManager &Sources, std::vector<FileID> &Files)
      : Sources(Sources), Files(Files) {}

  void FileChanged(SourceLocation Start, FileChangeReason Reason,
                   SrcMgr::CharacteristicKind, FileID) override {
    if (Reason == EnterFile)
      Files.push_back(Sources.getFileID(Start));
  }

private:
  const SourceManager &Sources;
  std::vector<FileID> &Files;
};

/// Runs Clang once, and collects its errors and the files that it reads.
class Parse : public tooling::FrontendActionFactory {
public:
  Parse(const CompileCommand &Command, const Shortcuts &Allowed)
      : Command(Command), Allowed(Allowed),
        Files(llvm::makeIntrusiveRefCnt<RecordingFileSystem>(
            Allowed.CacheFolder)),
        Errors(Converter) {}

  Result run() {
    // A database may outlive its build folder.
    std::ignore = llvm::sys::fs::set_current_path(Command.Directory);
    if (Allowed.Preamble) {
      for (const Input &Each : Allowed.Preamble->Inputs)
        Files->record(Each.Path, Each.Kind, Each.Hash);
      Made.ProjectFiles = Allowed.Preamble->ProjectFiles;
    }
    const auto Manager =
        llvm::makeIntrusiveRefCnt<FileManager>(FileSystemOptions(), Files);
    tooling::ToolInvocation Invocation(
        Command.CommandLine, this, Manager.get(),
        std::make_shared<PCHContainerOperations>());
    Invocation.setDiagnosticConsumer(&Errors);
    Invocation.run();
    Made.Inputs = Files->inputs();
    Errors.report(Made);
    if (Made.ParseError.empty() && !HasFinished)
      Made.ParseError = "the parser stopped early";
    return std::move(Made);
  }

  /// Adds what every parse needs to the consumers of an action.
  std::unique_ptr<ASTConsumer> consumer(CompilerInstance &Compiler,
                                        std::unique_ptr<ASTConsumer> Own) {
    // After a fatal error, Clang would hide which functions are broken.
    Compiler.getDiagnostics().setFatalsAsError(true);
    Compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<FileFinder>(Compiler.getSourceManager(), Entered));
    std::vector<std::unique_ptr<ASTConsumer>> All;
    if (Allowed.SkipLibraryBodies)
      All.push_back(skipLibraryBodies(Compiler));
    if (Own)
      All.push_back(std::move(Own));
    All.push_back(std::make_unique<AtEnd>([this, &Compiler](ASTContext &) {
      addFiles(Compiler.getSourceManager());
      finish(Compiler);
      HasFinished = true;
    }));
    return std::make_unique<MultiplexConsumer>(std::move(All));
  }

protected:
  virtual void configure(CompilerInvocation &) {}
  virtual void finish(CompilerInstance &Compiler) = 0;

  const CompileCommand &Command;
  const Shortcuts &Allowed;
  llvm::IntrusiveRefCntPtr<RecordingFileSystem> Files;
  DiagnosticConverter Converter;
  ParseErrors Errors;
  Result Made;

private:
  bool runInvocation(std::shared_ptr<CompilerInvocation> Invocation,
                     FileManager *Manager,
                     std::shared_ptr<PCHContainerOperations> Ops,
                     DiagnosticConsumer *Consumer) override {
    Invocation->getFrontendOpts().DisableFree = true;
    Invocation->getFrontendOpts().SkipFunctionBodies =
        Allowed.SkipLibraryBodies;
    Invocation->getDiagnosticOpts().ShowCarets =
        false; // No "1 error generated".
    PreprocessorOptions &Options = Invocation->getPreprocessorOpts();
    Options.SetUpStaticAnalyzer = true; // As in clang-tidy.
    // The errors that the dialect tolerates still count for Clang.
    Options.AllowPCHWithCompilerErrors = true;
    if (Allowed.Preamble) {
      Options.ImplicitPCHInclude = Allowed.Preamble->Precompiled;
      // The cache has compared contents, where Clang would compare times.
      Options.DisablePCHOrModuleValidation =
          DisableValidationForModuleKind::PCH;
      // These have had their effect. The prelude's name wakes the dialect.
      Options.Macros.clear();
      Options.MacroIncludes.clear();
      llvm::erase_if(Options.Includes, [](StringRef File) {
        return !File.ends_with(PreludeName);
      });
    }
    configure(*Invocation);
    return FrontendActionFactory::runInvocation(std::move(Invocation), Manager,
                                                std::move(Ops), Consumer);
  }

  void addFiles(const SourceManager &Sources) {
    llvm::StringSet<> Known;
    for (const ProjectFile &File : Made.ProjectFiles)
      Known.insert(File.Path);
    for (const FileID Id : Entered) {
      const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Id);
      if (Id != Sources.getMainFileID())
        Made.HeaderBytes += Sources.getFileIDSize(Id);
      if (!File || Sources.isInSystemHeader(Sources.getLocForStartOfFile(Id)) ||
          File->getName().ends_with(PreludeName) ||
          isUnder(File->getName(), Allowed.CacheFolder))
        continue;
      const std::string &Path = Converter.pathOf(File->getName());
      const StringRef Text = Sources.getBufferData(Id);
      if (Known.insert(Path).second)
        Made.ProjectFiles.push_back({Path, Files->hashOf(File->getName()),
                                     Text.contains("__CUDA_ARCH") ||
                                         Text.contains("NV_IF_") ||
                                         Text.contains("NV_DISPATCH_TARGET")});
    }
  }

  std::vector<FileID> Entered;
  bool HasFinished = false;
};

class Analysis : public Parse {
public:
  Analysis(const CompileCommand &Command, const Config &Settings,
           const Shortcuts &Allowed)
      : Parse(Command, Allowed), Tidy(Settings.Options), Factory(Tidy.Context) {
  }

private:
  class Action : public ASTFrontendAction {
  public:
    explicit Action(Analysis &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef File) override {
      Owner.Tidy.Consumer.BeginSourceFile(Compiler.getLangOpts(), nullptr);
      return Owner.consumer(
          Compiler, Owner.Allowed.SkipLibraryBodies
                        ? nullptr
                        : Owner.Factory.createASTConsumer(Compiler, File));
    }

  private:
    Analysis &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  /// Our checks match only the unit itself, so the matchers' walk over all its
  /// nodes can be left out.
  void runCudaChecks(ASTContext &AST) {
    Tidy.Context.setSourceManager(&AST.getSourceManager());
    Tidy.Context.setCurrentFile(Command.Filename);
    Tidy.Context.setASTContext(&AST);
    tidy::ClangTidyCheckFactories Factories;
    registerChecks(Factories);
    const auto Checks = Factories.createChecksForLanguage(&Tidy.Context);
    ast_matchers::MatchFinder Finder;
    for (const auto &Check : Checks) {
      Check->registerMatchers(&Finder);
      Check->onStartOfTranslationUnit();
    }
    Finder.match(*AST.getTranslationUnitDecl(), AST);
    for (const auto &Check : Checks)
      Check->onEndOfTranslationUnit();
  }

  void finish(CompilerInstance &Compiler) override {
    if (Allowed.SkipLibraryBodies) {
      if (Errors.getNumErrors() != 0)
        return; // The file will be parsed again, in full.
      runCudaChecks(Compiler.getASTContext());
    }
    Made.ExhaustedBudgets = takeExhaustedBudgets();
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

  TidyContext Tidy;
  tidy::ClangTidyASTConsumerFactory Factory;
};

class Precompilation : public Parse {
public:
  Precompilation(const CompileCommand &Command, ArrayRef<std::string> Headers,
                 const Shortcuts &Allowed, StringRef Output)
      : Parse(Command, Allowed), Headers(Headers), Output(Output) {}

private:
  class Action : public GeneratePCHAction {
  public:
    explicit Action(Precompilation &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef File) override {
      auto Writer = GeneratePCHAction::CreateASTConsumer(Compiler, File);
      return Writer ? Owner.consumer(Compiler, std::move(Writer)) : nullptr;
    }

  private:
    Precompilation &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  void configure(CompilerInvocation &Invocation) override {
    std::string Source;
    for (const std::string &Header : Headers)
      Source += "#include " + Header + "\n";
    // The precompiled header embeds this file, which is on no disk.
    const std::string Name =
        joinPath(Allowed.CacheFolder, llvm::sys::path::filename(Output));
    Invocation.getPreprocessorOpts().addRemappedFile(
        Name + ".h", llvm::MemoryBuffer::getMemBufferCopy(Source).release());
    FrontendOptions &Options = Invocation.getFrontendOpts();
    Options.Inputs = {
        FrontendInputFile(Name + ".h", Options.Inputs.front().getKind())};
    Options.ProgramAction = frontend::GeneratePCH;
    Options.OutputFile = Output.str();
    Options.IncludeTimestamps = false;
    Invocation.getLangOpts().PCHInstantiateTemplates = true;
  }

  /// The file will include each header again, which has to do nothing.
  void finish(CompilerInstance &Compiler) override {
    HeaderSearch &Search = Compiler.getPreprocessor().getHeaderSearchInfo();
    for (const StringRef Header : Headers) {
      if (!Header.starts_with("\""))
        continue;
      const auto File =
          Compiler.getFileManager().getOptionalFileRef(Header.trim('"'));
      if (!File || !Search.isFileMultipleIncludeGuarded(*File))
        Made.ParseError = Header.str() + " has no include guard";
    }
  }

  ArrayRef<std::string> Headers;
  StringRef Output;
};

} // namespace

Result analyse(const CompileCommand &Command, const Config &Settings,
               const Shortcuts &Allowed) {
  return Analysis(Command, Settings, Allowed).run();
}

Result precompile(const CompileCommand &Command, ArrayRef<std::string> Headers,
                  const Shortcuts &Allowed, StringRef Output) {
  Result Made = Precompilation(Command, Headers, Allowed, Output).run();
  // Unlike an analysis, this does depend on the headers that it extends.
  if (Allowed.Preamble)
    for (const Input &Each : Allowed.Preamble->Inputs)
      if (isUnder(Each.Path, Allowed.CacheFolder))
        Made.Inputs.push_back(Each);
  return Made;
}

} // namespace cudatidy
