#include "Check.h"

#include "clang-tidy/ClangTidyDiagnosticConsumer.h"
#include "fixes/Assertions.h"
#include "source/Formula.h"
#include "support/LlvmCompat.h"
#include "clang/AST/ASTLambda.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/YAMLParser.h"

namespace cudatidy {

ProjectNames projectNames(const tidy::ClangTidyOptions &Options) {
  ProjectNames Names;
  const std::array Sets = {&Names.Uniform, &Names.WarpUniform, &Names.Barriers,
                           &Names.WarpCollectives};
  for (const auto [Option, Set] : llvm::zip(NameOptions, Sets)) {
    const auto Found =
        Options.CheckOptions.find((NamesOwner + "." + Option).str());
    if (Found == Options.CheckOptions.end())
      continue;
    SmallVector<StringRef> List;
    llvm::SplitString(Found->second.Value, List, ";, \n");
    for (const StringRef Name : List)
      Set->insert(Name.ltrim(':'));
  }
  for (const StringRef Option : FactOptions)
    llvm::append_range(
        Names.Facts,
        llvm::expectedToStdOptional(
            parseFacts(
                Options.CheckOptions.lookup((NamesOwner + "." + Option).str())
                    .Value))
            .value_or(std::vector<StatedFact>()));
  return Names;
}

unsigned effortOf(StringRef Owner, const tidy::ClangTidyOptions &Options) {
  unsigned Effort = 1;
  llvm::to_integer(
      Options.CheckOptions.lookup((Owner + "." + EffortOption).str()).Value,
      Effort);
  return std::clamp(Effort, 1U, 1000U);
}

bool seesRuntime(Preprocessor &PP) {
  return PP.isMacroDefined("CUDART_VERSION") ||
         PP.isMacroDefined("CUDA_VERSION");
}

void Check::registerMatchers(ast_matchers::MatchFinder *Finder) {
  Finder->addMatcher(ast_matchers::translationUnitDecl(), this);
}

/// Null for a unit that is skipped.
std::shared_ptr<Program> Check::makeProgram(ASTContext &AST) const {
  ProjectNames Names = projectNames(Tidy.getOptions());
  LinkSetup Alone;
  Alone.IsPlain = !AST.getLangOpts().CUDA;
  if (!MakeProgram && Alone.IsPlain && !(Macros && seesRuntime(*Macros)))
    return nullptr;
  std::shared_ptr<Program> Unit =
      MakeProgram
          ? MakeProgram(AST, std::move(Names), Macros)
          : std::make_shared<Program>(AST, std::move(Names), Macros, Alone);
  if (!Unit)
    return nullptr;
  Unit->Effort = effortOf(NamesOwner, Tidy.getOptions());
  Unit->ProofEffort = effortOf(ProofsOwner, Tidy.getOptions());
  Unit->WantsProofs |= Unit->ProofEffort > 1;
  return Unit;
}

void Check::check(const ast_matchers::MatchFinder::MatchResult &Result) {
  // The checks of one translation unit run one after another on one thread.
  static thread_local std::weak_ptr<Program> Current;
  Shared = Current.lock();
  if (!Shared || &Shared->context() != Result.Context)
    Current = Shared = makeProgram(*Result.Context);
  if (Shared)
    prepare(*Shared);
}

// Other checks' matchers have run by now, and do not see our stand-ins.
void Check::onEndOfTranslationUnit() {
  Reported.clear();
  if (Shared && (examinesPlainFiles() || !Shared->linkage().isPlain()))
    examine(*Shared);
  if (Shared && !MakeProgram)
    for (const std::string &Wrong : std::exchange(Shared->UnreadFacts, {}))
      configurationDiag("%0") << Wrong;
  if (WatchUnit && Shared.use_count() == 1 && !Shared->linkage().isPlain())
    WatchUnit(Shared);
  Shared.reset();
}

void Check::storeOptions(tidy::ClangTidyOptions::OptionMap &All) {
  for (const auto &Store : Stored)
    Store(All);
}

bool Check::option(StringRef Name, bool Default) {
  const StringRef Text = option(Name, StringRef(Default ? "true" : "false"));
  if (const std::optional<bool> Value = llvm::yaml::parseBool(Text))
    return *Value;
  if (int Number = 0; !Text.getAsInteger(10, Number))
    return Number != 0;
  configurationDiag(
      "invalid configuration value '%0' for option '%1.%2'; expected a bool")
      << Text << CheckName << Name;
  return Default;
}

/// clang-tidy drops a finding whose first token a system header spells. But the
/// toolkit defines cublasSscal, cuMemAlloc and many more as macros, and such a
/// call is still the user's.
SourceLocation Check::shownPlace(SourceLocation Where) const {
  while (sources().isInSystemMacro(Where))
    Where = sources().getImmediateMacroCallerLoc(Where);
  return Where;
}

bool Check::warn(SourceLocation Where, const Twine &Message, const Fix &Edits) {
  if (Where.isInvalid() || sources().isInSystemHeader(Where) ||
      !Reported.insert(Where).second)
    return false;
  Where = shownPlace(Where);
  diag(Where, "%0") << Message.str() << Edits;
  LastFinding = Where;
  return true;
}

bool Check::warnAboutSignature(SourceLocation Where, const Twine &Message,
                               const Fix &Edits) {
  const bool NeedsReview =
      !FixesAreProved && llvm::any_of(Edits, [&](const FixItHint &Each) {
        return !sources().isInMainFile(Each.RemoveRange.getBegin());
      });
  if (!warn(Where, Message, NeedsReview ? Fix() : Edits))
    return false;
  if (NeedsReview)
    diag(LastFinding,
         "change it here and in the header, if no other file depends on the "
         "signature; 'cuda-tidy --fix' checks that",
         DiagnosticIDs::Note)
        << Edits;
  return true;
}

bool Check::isSilenced(SourceLocation Where) {
  // clang-tidy tells that only of a diagnostic that an engine is handing out.
  struct Asker : DiagnosticConsumer {
    void HandleDiagnostic(DiagnosticsEngine::Level /*Level*/,
                          const Diagnostic &Info) override {
      SmallVector<tooling::Diagnostic, 0> Ignored;
      Answer = tidy::NoLintDirectiveHandler().shouldSuppress(
          DiagnosticsEngine::Warning, Info, Name, Ignored,
          /*AllowIO=*/true, /*EnableNoLintBlocks=*/true);
    }
    StringRef Name;
    bool Answer = false;
  } Ask;
  Ask.Name = CheckName;
  DiagnosticsEngine &Compiler = Shared->context().getDiagnostics();
  DiagnosticsEngine Engine(new DiagnosticIDs, optionsOf(Compiler), &Ask,
                           /*ShouldOwnClient=*/false);
  Engine.setSourceManager(&Shared->context().getSourceManager());
  Engine.Report(shownPlace(Where),
                Engine.getCustomDiagID(DiagnosticsEngine::Error, ""));
  return Ask.Answer;
}

void Check::note(SourceLocation Where, const Twine &Message, const Fix &Edits) {
  if (Where.isInvalid())
    return;
  diag(Where, "%0", DiagnosticIDs::Note) << Message.str() << Edits;
  if (WatchFixOnNote && !Edits.empty())
    WatchFixOnNote(CheckName, LastFinding, Edits, Shared->context());
}

Fix Check::assertOnEntry(const FunctionDecl &Function,
                         StringRef Condition) const {
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Function.getBody());
  if (Condition.empty() || !Body || Body->body_empty() || !Macros ||
      Shared->index().instances(writtenForm(Function)).size() > 1)
    return {};
  return insertAssertion(*Body->body_front(), Function, Condition, *Macros);
}

void Check::noteCalls(const Frame *Inner, const Frame *Outer) {
  for (; Inner && Inner->Caller && Inner != Outer; Inner = Inner->Caller)
    note(beginOf(Inner->Call),
         "in this call of " + quoted(*functionOf(Inner->Function)));
}

std::string Check::optionOf(StringRef Name) const {
  return Tidy.getOptions().CheckOptions.lookup(Name).Value;
}

unsigned Check::architecture() const {
  const MacroInfo *Macro =
      Macros ? Macros->getMacroInfo(Macros->getIdentifierInfo("__CUDA_ARCH__"))
             : nullptr;
  unsigned Value = 0;
  if (Macro && !Macro->tokens_empty())
    StringRef(Macros->getSpelling(Macro->tokens().front()))
        .getAsInteger(10, Value);
  return Value;
}

std::pair<const Stmt *, const Frame *> projectSite(const Event &Happened) {
  const Stmt *Site = stmtOf(Happened.Site);
  const Frame *In = Happened.In;
  for (; In->Caller && isSystem(*functionOf(In->Function)); In = In->Caller)
    Site = stmtOf(In->Call);
  return {Site, In};
}

std::string quoted(const NamedDecl &Declaration) {
  if (const auto *Function = dyn_cast<FunctionDecl>(&Declaration);
      Function && isLambdaCallOperator(Function))
    return "the lambda";
  return Declaration.getDeclName() ? "'" + Declaration.getNameAsString() + "'"
                                   : "(unnamed)";
}

std::string quoted(const Symbol &Declaration) {
  if (Declaration.is(Symbol::Lambda))
    return "the lambda";
  const std::string Name = Declaration.name();
  return Name.empty() ? "(unnamed)" : "'" + Name + "'";
}

std::vector<const FunctionDecl *> writtenFunctions(Program &Unit) {
  std::vector<const FunctionDecl *> Result;
  for (const FunctionDecl *Function : Unit.index().functions()) {
    // A lambda in an instance is written in the template.
    const FunctionDecl *Outermost = Function;
    while (Outermost && isLambdaCallOperator(Outermost) &&
           !Outermost->isTemplateInstantiation())
      Outermost = dyn_cast<FunctionDecl>(Outermost->getParent()->getParent());
    if ((!Outermost || &writtenForm(*Outermost) == Outermost) &&
        &writtenForm(*Function) == Function && !Function->isInvalidDecl() &&
        !Unit.index().outline(*Function).has(Outline::Broken))
      Result.push_back(Function);
  }
  return Result;
}

} // namespace cudatidy
