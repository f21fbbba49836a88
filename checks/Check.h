// The base of all checks. A check asks the analyses and words the finding.
#ifndef CUDA_TIDY_CHECKS_CHECK_H
#define CUDA_TIDY_CHECKS_CHECK_H

#include "Checks.h"
#include "clang-tidy/ClangTidyCheck.h"
#include "cuda/Spaces.h"
#include "fixes/Lines.h"
#include "tracer/Program.h"

namespace cudatidy {

/// The options that add to the table of collectives. They are stored under this
/// check, and apply to all.
constexpr StringRef NamesOwner = "cuda-divergent-barrier";
constexpr std::array<StringRef, 4> NameOptions = {
    "UniformValues", "WarpUniformValues", "Barriers", "WarpCollectives"};

constexpr StringRef EffortOption = "Effort";
/// The check whose Effort is the prover's.
constexpr StringRef ProofsOwner = "cuda-unproved";
/// The second is what `--assume` adds to the first.
constexpr std::array<StringRef, 2> FactOptions = {"Assume", "AlsoAssume"};

ProjectNames projectNames(const tidy::ClangTidyOptions &Options);
unsigned effortOf(StringRef Owner, const tidy::ClangTidyOptions &Options);

/// Whether a file has included the header of the runtime or of the driver.
bool seesRuntime(Preprocessor &PP);

struct Recording;
struct ShownViolation;

class Check : public tidy::ClangTidyCheck {
public:
  Check(StringRef Name, tidy::ClangTidyContext *Context)
      : ClangTidyCheck(Name, Context), Tidy(*Context), CheckName(Name) {}

  Program &unit() const { return *Shared; }

  /// Adds a finding, and returns false if the location already has one, as it
  /// does when an instance of the same template came first.
  bool warn(SourceLocation Where, const Twine &Message, const Fix &Edits = {});
  /// The same for a fix that changes a signature. Where nothing proves it
  /// against the other files that include a header, it goes on a note.
  bool warnAboutSignature(SourceLocation Where, const Twine &Message,
                          const Fix &Edits);
  /// Whether a NOLINT comment would hide a finding at a place.
  bool isSilenced(SourceLocation Where);
  bool hasWarned(SourceLocation Where) const {
    return Reported.contains(Where);
  }
  /// Adds a note to the last finding. Its fix is one that needs judgement.
  void note(SourceLocation Where, const Twine &Message, const Fix &Edits = {});
  /// The same at a symbol, which may be in another file.
  void note(const Symbol *Where, const Twine &Message) {
    note(Shared->symbols().locate(Where), Message);
  }
  /// The same at the launch that shows the finding, and that callers in other
  /// files may rule out.
  void noteLaunch(const Event &Started, const Twine &Message) {
    Shared->linkage().askAbout(Started);
    note(Started.Site, Message);
  }
  /// Says that a run shows the last finding.
  void show(const ShownViolation &Found, const Recording &Run) const {
    if (WatchWitness)
      WatchWitness(CheckName, LastFinding, Found, Run);
  }
  /// Makes `assert(condition)` the first statement of a function. There is no
  /// fix for an empty condition.
  Fix assertOnEntry(const FunctionDecl &Function, StringRef Condition) const;
  /// Adds a note for each call from frame Outer down to frame Inner.
  void noteCalls(const Frame *Inner, const Frame *Outer = nullptr);

  static inline bool FixesAreProved = false;
  /// If set, it makes the facts about a unit, or null to skip the unit. By
  /// default, each file that sees CUDA is analysed alone.
  static inline std::function<std::shared_ptr<Program>(
      ASTContext &, ProjectNames, Preprocessor *)>
      MakeProgram;
  /// If set, it is given each unit once the last check has examined that.
  static inline void (*WatchUnit)(std::shared_ptr<Program> Unit) = nullptr;
  /// If set, it is shown the run of each finding that has one.
  static inline std::function<void(StringRef Check, SourceLocation Finding,
                                   const ShownViolation &, const Recording &)>
      WatchWitness;
  /// If set, it is shown each fix that note() adds, with the place of its
  /// finding.
  static inline void (*WatchFixOnNote)(StringRef Check, SourceLocation Finding,
                                       const Fix &Edits,
                                       const ASTContext &Context) = nullptr;

protected:
  /// It is called for all checks before any of them examines the unit.
  virtual void prepare(Program &) {}
  virtual void examine(Program &Unit) = 0;

  /// Whether it also examines plain C++, for its calls of CUDA code.
  virtual bool examinesPlainFiles() const { return false; }

  /// Reads an option, and remembers it for --dump-config.
  template <class T> T option(StringRef Name, T Default) {
    const T Value = Options.get(Name, Default);
    Stored.push_back(
        [this, Name, Value](auto &All) { Options.store(All, Name, Value); });
    return Value;
  }

  /// GCC and Clang give clang-tidy's own bool accessors different link names.
  bool option(StringRef Name, bool Default);

  /// Another check's option, by its full name; empty if it is not set.
  std::string optionOf(StringRef Name) const;

  bool isEnabled(StringRef Name) const { return Tidy.isCheckEnabled(Name); }

  /// The value of __CUDA_ARCH__, or 0.
  unsigned architecture() const;

  /// The preprocessor of the translation unit.
  Preprocessor *Macros = nullptr;

private:
  const SourceManager &sources() const {
    return Shared->context().getSourceManager();
  }
  std::shared_ptr<Program> makeProgram(ASTContext &AST) const;
  SourceLocation shownPlace(SourceLocation Where) const;
  bool isLanguageVersionSupported(const LangOptions &Language) const final {
    return Language.CUDA || MakeProgram || examinesPlainFiles();
  }
  void registerPPCallbacks(const SourceManager &, Preprocessor *PP,
                           Preprocessor *) final {
    Macros = PP;
  }
  void registerMatchers(ast_matchers::MatchFinder *Finder) final;
  void check(const ast_matchers::MatchFinder::MatchResult &Result) final;
  void onEndOfTranslationUnit() final;
  void storeOptions(tidy::ClangTidyOptions::OptionMap &All) final;

  tidy::ClangTidyContext &Tidy;
  const std::string CheckName;
  std::shared_ptr<Program> Shared;
  llvm::DenseSet<SourceLocation> Reported;
  SourceLocation LastFinding;
  std::vector<std::function<void(tidy::ClangTidyOptions::OptionMap &)>> Stored;
};

/// The site of an event, which may be in another file.
inline const Symbol *whereItIs(const Event &E) {
  return E.Behind ? E.Behind : E.Site;
}

/// The site of an event with its frame, or for one in a dependency's header the
/// project's call that leads there.
std::pair<const Stmt *, const Frame *> projectSite(const Event &Happened);

/// The name of a declaration in quotes, without template arguments.
std::string quoted(const NamedDecl &Declaration);
std::string quoted(const Symbol &Declaration);

/// The functions as they are written, rather than instances, that parsed.
std::vector<const FunctionDecl *> writtenFunctions(Program &Unit);

#define DECLARE_CHECK(Class)                                                   \
  std::unique_ptr<tidy::ClangTidyCheck> create##Class(                         \
      StringRef Name, tidy::ClangTidyContext *Context)
#define DEFINE_CHECK(Class)                                                    \
  DECLARE_CHECK(Class) { return std::make_unique<Class>(Name, Context); }

} // namespace cudatidy

#endif
