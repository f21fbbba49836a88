// One run of the linter: select, analyse, report, fix, sum up.
#include "apply/FixFormats.h"
#include "compile/Files.h"
#include "parse/Inputs.h"
#include "project/Git.h"
#include "report/Baseline.h"
#include "run/Merge.h"
#include "support/Errors.h"
#include "tools/command/Commands.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

std::string counted(size_t Count, StringRef Noun) {
  return utostr(Count) + " " + Noun.str() + (Count == 1 ? "" : "s");
}

void showProgress(size_t Done, size_t All) {
  errs() << "\r\033[K";
  if (Done != All)
    errs() << "cuda-tidy: " << Done << " of " << All;
}

/// Whether the user asked about it, and it is not just there to vet fixes.
bool isAskedFor(const Analysed &Pass) {
  return Pass.Of.IsSelected || !Pass.Of.Headers.empty();
}

class Lint {
public:
  explicit Lint(const Options &Wanted)
      : Wanted(Wanted), Running(Wanted.Running), Settings(Wanted.Configuration),
        Sources(Wanted.Sources, Settings), Here(realPath(".")) {
    if (!Wanted.Quiet && errs().is_displayed())
      Running.Progress = showProgress;
  }

  Expected<ExitCode> run() {
    if (Error Failed = select())
      return Failed;
    if (Error Failed = analyse())
      return Failed;
    if (Error Failed = report())
      return Failed;
    if (Wanted.Fix)
      if (Error Failed = fix())
        return Failed;
    return conclude();
  }

private:
  Error select() {
    if (!Wanted.Baseline.empty() && Wanted.NewBaseline.empty())
      if (Error Failed = Baseline::read(Wanted.Baseline).moveInto(Accepted))
        return Failed;
    if (Error Failed = Sources.select(Wanted.Paths).moveInto(Units))
      return Failed;
    if (all_of(Units,
               [](const Unit &Each) { return Each.Settings->Enabled.empty(); }))
      return failure("no checks are on; see cuda-tidy --list-checks");
    if (!Wanted.ChangedSince.empty()) {
      Expected<std::vector<std::string>> Changed =
          filesChangedSince(Wanted.ChangedSince);
      if (!Changed)
        return Changed.takeError();
      Sources.keepAffected(Units, *Changed);
    }
    keepShard(Units, Wanted.Shard, Wanted.Shards);
    return Error::success();
  }

  void analyseToo(ArrayRef<Unit> More) {
    append_range(Passes, analyseUnits(More, Running));
    append_range(Units, More);
  }

  /// A header may be included only under an #if that does not hold.
  Error analyseUnreadHeaders() {
    std::set<std::string> Unread;
    for (const Unit &Each : Units)
      Unread.insert(Each.Headers.begin(), Each.Headers.end());
    for (const Analysed &Pass : Passes)
      for (const ProjectFile &File : Pass.Made.ProjectFiles)
        if (is_contained(Pass.Of.Headers, File.Path) ||
            File.Path == Pass.Of.Command.Filename)
          Unread.erase(File.Path);
    std::vector<Unit> More;
    for (const std::string &Header : Unread)
      if (Error Failed =
              Sources.standalone(Header).moveInto(More.emplace_back()))
        return Failed;
    analyseToo(More);
    return Error::success();
  }

  void merge() {
    Findings = mergeFindings(Passes);
    InBaseline = Accepted ? Accepted->filter(Findings) : 0;
  }

  Error analyse() {
    Passes = analyseUnits(Units, Running);
    if (Error Failed = analyseUnreadHeaders())
      return Failed;
    merge();
    if (!Wanted.Fix && !Wanted.Diff && Wanted.ExportFixes.empty())
      return Error::success();
    std::vector<Finding> Fixable;
    copy_if(Findings, std::back_inserter(Fixable), [&](const Finding &Each) {
      return !fixOf(Each, Wanted.FixNotes).empty();
    });
    Expected<std::vector<Unit>> Witnesses = Sources.witnesses(Fixable, Units);
    if (!Witnesses)
      return Witnesses.takeError();
    analyseToo(*Witnesses);
    // A file that could not be analysed agrees to no fix in what it includes.
    for (Analysed &Pass : Passes)
      if (!Pass.Failure.empty())
        for (const StringRef File :
             Sources.reachOf(Pass.Of.Command).Files.keys())
          Pass.Made.ProjectFiles.push_back(
              {File.str(), hashFile(File).value_or(0), false});
    merge();
    return Error::success();
  }

  std::vector<Failure> failures() const {
    std::set<std::pair<std::string, std::string>> Unique;
    for (const Analysed &Pass : make_filter_range(Passes, isAskedFor))
      if (const std::string Cause = Pass.Failure + Pass.Made.ParseError;
          !Cause.empty())
        Unique.emplace(realPath(Pass.Of.Command.Filename), Cause);
    std::vector<Failure> All;
    All.reserve(Unique.size());
    for (const auto &[File, Cause] : Unique)
      All.push_back({File, Cause});
    return All;
  }

  bool isIncomplete() const {
    return any_of(
        make_filter_range(Passes, isAskedFor), [&](const Analysed &Pass) {
          return !Pass.Failure.empty() ||
                 (!Pass.Made.ParseError.empty() &&
                  (!Wanted.AllowParseErrors || Pass.Made.ProjectFiles.empty()));
        });
  }

  Error report() {
    if (!Wanted.NewBaseline.empty()) {
      if (!isIncomplete())
        if (Error Failed = Baseline::write(Wanted.NewBaseline, Findings))
          return Failed;
      const size_t Before = Findings.size();
      erase_if(Findings, [](const Finding &Each) {
        return Each.Check != ParseErrorCheck;
      });
      InBaseline = Before - Findings.size();
      if (isIncomplete())
        Problems.insert(
            "wrote no baseline, as it would lack what was not analysed");
    }
    if (Wanted.Diff) {
      const FixPlan Plan =
          planFixes(Findings, Passes, {Wanted.FixNotes, /*WillWrite=*/false});
      for (const FileChange &Change : Plan.Changes)
        writeDiff(Change, Here, outs());
    } else {
      outs().enable_colors(Wanted.UseColor);
      const bool IsText = Wanted.Format == OutputFormat::Text;
      writeReport({Findings, failures(), IsText ? Here : findReportRoot(Here)},
                  Wanted.Format, outs());
    }
    outs().flush();
    if (Wanted.ExportFixes.empty())
      return Error::success();
    return writeToOutput(Wanted.ExportFixes, [&](raw_ostream &OS) {
      exportFixes(Findings, OS);
      return Error::success();
    });
  }

  std::set<std::string> brokenFiles() const {
    std::set<std::string> Files;
    for (const Analysed &Pass : Passes)
      if (!Pass.Failure.empty() || !Pass.Made.ParseError.empty())
        Files.insert(Pass.Of.Command.Filename);
    return Files;
  }

  /// One fix can overlap another or make room for one, so this goes on until
  /// none is left. Each round is parsed again, and undone if that fails.
  Error fix() {
    constexpr unsigned MaxRounds = 10;
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      const FixPlan Plan =
          planFixes(Findings, Passes, {Wanted.FixNotes, /*WillWrite=*/true});
      for (const Failure &Each : Plan.Refused)
        Problems.insert("not fixed: " + Each.Cause);
      if (Plan.Changes.empty())
        break;
      const std::set<std::string> BrokenBefore = brokenFiles();
      if (Error Failed = writeChanges(Plan.Changes)) {
        Problems.insert("not fixed: " + toString(std::move(Failed)));
        break;
      }
      if (Error Failed = analyse())
        return Failed;
      for (const std::string &File : brokenFiles()) {
        if (BrokenBefore.count(File) != 0 || !isReached(File, Plan))
          continue;
        Problems.insert("undid fixes, after which '" + shorten(File) +
                        "' no longer parsed; fix with fewer checks, and please "
                        "report this");
        if (Error Failed = writeChanges(Plan.Changes, /*Undo=*/true))
          return Failed;
        return analyse();
      }
      Fixed += Plan.Fixed;
    }
    return Error::success();
  }

  /// Whether the analysis of File read one of the changed files.
  bool isReached(StringRef File, const FixPlan &Plan) const {
    return any_of(Passes, [&](const Analysed &Pass) {
      return Pass.Of.Command.Filename == File &&
             any_of(Pass.Made.ProjectFiles, [&](const ProjectFile &Read) {
               return any_of(Plan.Changes, [&](const FileChange &Each) {
                 return Each.Path == Read.Path;
               });
             });
    });
  }

  std::string shorten(StringRef Path) const {
    Path.consume_front(Here + "/");
    return Path.str();
  }

  /// One line for each cause, as a missing toolkit fails every file.
  void explainFailures(ArrayRef<Failure> Failures) const {
    constexpr size_t MaxNames = 5;
    std::map<StringRef, std::vector<std::string>> ByCause;
    for (const Failure &Each : Failures)
      ByCause[Each.Cause].push_back(shorten(Each.File));
    for (const auto &[Cause, Files] : ByCause) {
      errs() << "cuda-tidy: " << (isIncomplete() ? "error" : "warning")
             << ": could not fully analyse "
             << join(ArrayRef(Files).take_front(MaxNames), ", ");
      if (Files.size() > MaxNames)
        errs() << " and " << Files.size() - MaxNames << " more";
      errs() << ": " << Cause << "\n";
    }
  }

  void summarise(size_t Found, ArrayRef<Failure> Failures) const {
    std::set<StringRef> Files;
    std::set<StringRef> Parsed;
    std::set<StringRef> Failed;
    size_t Exhausted = 0;
    for (const Analysed &Pass : make_filter_range(Passes, isAskedFor)) {
      Files.insert(Pass.Of.Command.Filename);
      if (!Pass.WasCached)
        Parsed.insert(Pass.Of.Command.Filename);
      Exhausted += Pass.Made.ExhaustedBudgets;
    }
    for (const Failure &Each : Failures)
      Failed.insert(Each.File);
    errs() << "cuda-tidy: " << counted(Found, "finding")
           << (Wanted.Fix ? " left" : "") << " in "
           << counted(Files.size(), "file");
    const auto Add = [](size_t Count, const Twine &What) {
      if (Count != 0)
        errs() << ", " << Count << " " << What;
    };
    Add(Wanted.Fix ? 0 : Files.size() - Parsed.size(), "from the cache");
    Add(Failed.size(), "not fully analysed");
    Add(Fixed, "fixed");
    Add(count_if(Findings,
                 [](const Finding &Each) { return !Each.Warning.Fix.empty(); }),
        "fixable with --fix");
    Add(InBaseline, "in the baseline");
    if (Exhausted != 0)
      errs() << ", " << counted(Exhausted, "function")
             << " too large to analyse";
    errs() << "\n";
  }

  ExitCode conclude() const {
    const std::vector<Failure> Failures = failures();
    explainFailures(Failures);
    for (const std::string &Each : Problems)
      errs() << "cuda-tidy: error: " << Each << "\n";
    const size_t Found = count_if(Findings, [](const Finding &Each) {
      return Each.Check != ParseErrorCheck;
    });
    if (!Wanted.Quiet)
      summarise(Found, Failures);
    if (isIncomplete() || !Problems.empty())
      return CouldNotAnalyse;
    return Found == 0 ? Clean : HasFindings;
  }

  const Options &Wanted;
  RunOptions Running;
  Configs Settings;
  Project Sources;
  std::string Here;
  std::optional<Baseline> Accepted;

  std::vector<Unit> Units;
  std::vector<Analysed> Passes;
  std::vector<Finding> Findings;
  std::set<std::string> Problems;
  size_t InBaseline = 0;
  size_t Fixed = 0;
};

} // namespace

Expected<ExitCode> lint(const Options &Wanted) { return Lint(Wanted).run(); }

} // namespace cudatidy
