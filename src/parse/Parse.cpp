#include "parse/Parse.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "parse/LibraryBodies.h"
#include "parse/Portable.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Calls a function when the unit has been parsed, unless it was given up.
class AtEnd : public ASTConsumer {
public:
  AtEnd(std::function<void()> Call, std::function<bool()> IsHopeless)
      : Call(std::move(Call)), IsHopeless(std::move(IsHopeless)) {}
  bool HandleTopLevelDecl(DeclGroupRef) override { return !IsHopeless(); }
  void HandleTranslationUnit(ASTContext &) override { Call(); }

private:
  std::function<void()> Call;
  std::function<bool()> IsHopeless;
};

/// Tells the errors which templates get instances.
class InstanceWatcher : public ASTConsumer {
public:
  explicit InstanceWatcher(ParseErrors &Errors) : Errors(Errors) {}
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (const Decl *Each : Group)
      Errors.noticeDefinition(*Each);
    return true;
  }
  void HandleTagDeclDefinition(TagDecl *Class) override {
    Errors.noticeDefinition(*Class);
  }
  void HandleTranslationUnit(ASTContext &) override { Errors.finishUnit(); }

private:
  ParseErrors &Errors;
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

} // namespace

Parse::Parse(const CompileCommand &Command, const Shortcuts &Allowed,
             ArrayRef<Repair> Repairs)
    : Command(Command), Allowed(Allowed),
      Files(
          llvm::makeIntrusiveRefCnt<RecordingFileSystem>(Allowed.CacheFolder)),
      Errors(Converter), Repairs(Repairs) {}

Result Parse::run() {
  // A database may outlive its build folder.
  std::ignore = llvm::sys::fs::set_current_path(Command.Directory);
  if (Allowed.Preamble) {
    for (const Input &Each : Allowed.Preamble->Inputs)
      Files->record(Each.Path, Each.Kind, Each.Hash);
    Made.ProjectFiles = Allowed.Preamble->ProjectFiles;
    // This notes the places where a new header would shadow one of theirs.
    if (Allowed.Preamble->IsPortable)
      PortableCommand(Command).changes(*Allowed.Preamble, [&](StringRef Path) {
        return Files->exists(Path);
      });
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

std::unique_ptr<ASTConsumer> Parse::consumer(CompilerInstance &Compiler,
                                             std::unique_ptr<ASTConsumer> Own) {
  // After a fatal error, Clang would hide which functions are broken.
  Compiler.getDiagnostics().setFatalsAsError(true);
  Compiler.getPreprocessor().addPPCallbacks(
      std::make_unique<FileFinder>(Compiler.getSourceManager(), Entered));
  applyRepairs(Repairs, Compiler.getPreprocessor());
  if (!Compiler.getLangOpts().CUDA) // The dialect does that for CUDA.
    orderFolders(Compiler);
  Errors.start(Compiler,
               /*IsWholeUnit=*/Compiler.getFrontendOpts().ProgramAction !=
                   frontend::GeneratePCH);
  std::vector<std::unique_ptr<ASTConsumer>> All;
  if (Allowed.SkipLibraryBodies)
    All.push_back(skipLibraryBodies(Compiler));
  All.push_back(std::make_unique<InstanceWatcher>(Errors));
  if (Own)
    All.push_back(std::move(Own));
  const auto Finish = [this, &Compiler] {
    addFiles(Compiler.getSourceManager());
    finish(Compiler);
    HasFinished = true;
  };
  // A parse without shortcuts will follow, and only its result counts.
  const auto IsHopeless = [this] {
    return Allowed.any() && Errors.mayBeOfShortcuts() && !Errors.hasRepairs();
  };
  All.push_back(std::make_unique<AtEnd>(Finish, IsHopeless));
  return std::make_unique<MultiplexConsumer>(std::move(All));
}

std::unique_ptr<ASTConsumer> Parse::start(CompilerInstance &, StringRef) {
  return nullptr;
}

std::unique_ptr<FrontendAction> Parse::create() {
  class Action : public ASTFrontendAction {
  public:
    explicit Action(Parse &Owner) : Owner(Owner) {}
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                   StringRef File) override {
      return Owner.consumer(Compiler, Owner.start(Compiler, File));
    }

  private:
    Parse &Owner;
  };
  return std::make_unique<Action>(*this);
}

bool Parse::runInvocation(std::shared_ptr<CompilerInvocation> Invocation,
                          FileManager *Manager,
                          std::shared_ptr<PCHContainerOperations> Ops,
                          DiagnosticConsumer *Consumer) {
  Invocation->getFrontendOpts().DisableFree = true;
  Invocation->getFrontendOpts().SkipFunctionBodies = Allowed.SkipLibraryBodies;
  Invocation->getDiagnosticOpts().ShowCarets = false; // No "1 error generated".
  PreprocessorOptions &Options = Invocation->getPreprocessorOpts();
  Options.SetUpStaticAnalyzer = true; // As in clang-tidy.
  // The errors that the dialect tolerates still count for Clang.
  Options.AllowPCHWithCompilerErrors = true;
  if (Allowed.Preamble) {
    Options.ImplicitPCHInclude = Allowed.Preamble->Precompiled;
    // The cache has compared contents, where Clang would compare times.
    Options.DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
    // These have had their effect. The prelude's name wakes the dialect.
    llvm::erase_if(Options.Macros, [&](const auto &Each) {
      return !Allowed.Preamble->IsPortable || !namesTarget(Each.first);
    });
    Options.MacroIncludes.clear();
    llvm::erase_if(Options.Includes,
                   [](StringRef File) { return !File.ends_with(PreludeName); });
  }
  configure(*Invocation);
  return FrontendActionFactory::runInvocation(std::move(Invocation), Manager,
                                              std::move(Ops), Consumer);
}

void Parse::addFiles(const SourceManager &Sources) {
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
    if (Known.insert(Path).second)
      Made.ProjectFiles.push_back({Path, Files->hashOf(File->getName()),
                                   Files->spell(File->getName())});
  }
}

} // namespace cudatidy
