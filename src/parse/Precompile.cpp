#include "compile/Files.h"
#include "parse/Parse.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"

using namespace clang;

namespace cudatidy {
namespace {

/// Notes each macro that a conditional finds undefined.
class UndefinedMacros : public PPCallbacks {
public:
  explicit UndefinedMacros(std::function<void(const Token &)> Note)
      : Note(std::move(Note)) {}

  void Defined(const Token &Name, const MacroDefinition &Macro,
               SourceRange) override {
    if (!Macro)
      Note(Name);
  }
  void Ifdef(SourceLocation, const Token &Name,
             const MacroDefinition &Macro) override {
    Defined(Name, Macro, {});
  }
  void Ifndef(SourceLocation, const Token &Name,
              const MacroDefinition &Macro) override {
    Defined(Name, Macro, {});
  }

private:
  std::function<void(const Token &)> Note;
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
      Owner.watchMacros(Compiler);
      auto Writer = GeneratePCHAction::CreateASTConsumer(Compiler, File);
      return Writer ? Owner.consumer(Compiler, std::move(Writer)) : nullptr;
    }

  private:
    Precompilation &Owner;
  };

  std::unique_ptr<FrontendAction> create() override {
    return std::make_unique<Action>(*this);
  }

  void watchMacros(CompilerInstance &Compiler) {
    if (Allowed.Preamble)
      Made.Undefined = Allowed.Preamble->Undefined;
    const SourceManager &Sources = Compiler.getSourceManager();
    Compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<UndefinedMacros>([this, &Sources](const Token &Name) {
          const SourceLocation Where = Name.getLocation();
          Made.Undefined.emplace_back(
              hashBytes(Name.getIdentifierInfo()->getName()),
              Sources.isInSystemHeader(Where)
                  ? 0
                  : hashBytes(Converter.placeOf(Where, Sources).File));
        }));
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

  void finish(CompilerInstance &Compiler) override {
    llvm::sort(Made.Undefined);
    Made.Undefined.erase(llvm::unique(Made.Undefined), Made.Undefined.end());
    // The file will include each header again, which has to do nothing.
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
