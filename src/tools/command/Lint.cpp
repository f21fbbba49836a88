// One run of the linter: select, analyse, report, fix, sum up.
#include "apply/FixFormats.h"
#include "apply/Literals.h"
#include "apply/Proof.h"
#include "apply/Writing.h"
#include "compile/Files.h"
#include "parse/Inputs.h"
#include "project/Git.h"
#include "report/Baseline.h"
#include "reproduce/Folders.h"
#include "run/Link.h"
#include "run/Merge.h"
#include "run/OtherPasses.h"
#include "support/Errors.h"
#include "tools/command/Commands.h"
#include "tools/command/Conclusion.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

void showProgress(size_t Done, size_t All) {
  errs() << "\r\033[K";
  if (Done != All)
    errs() << "cuda-tidy: " << Done << " of " << All;
}

/// As in clang-tidy, one of its notes may stand in for the warning.
bool passes(const Finding &Found, ArrayRef<clang::tidy::FileFilter> Filters) {
  const auto IsInside = [&](const Message &Said) {
    const auto *Filter = find_if(Filters, [&](const auto &Each) {
      return StringRef(Said.Where.File).ends_with(Each.Name);
    });
    return Filter != Filters.end() &&
           (Filter->LineRanges.empty() ||
            any_of(Filter->LineRanges, [&](const auto &Lines) {
              return Lines.first <= Said.Where.Line &&
                     Said.Where.Line <= Lines.second;
            }));
  };
  return Found.Check == ParseErrorCheck || IsInside(Found.Warning) ||
         any_of(Found.Notes, IsInside);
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
    if (Error Failed = finishEarlierRounds())
      return Failed;
    if (Error Failed = prove())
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
    if (!Units.empty() && all_of(Units, [](const Unit &Each) {
          return Each.Settings->Enabled.empty();
        }))
      return failure("no checks are on; see cuda-tidy --list-checks");
    if (!Wanted.ChangedSince.empty()) {
      if (Error Failed =
              filesChangedSince(Wanted.ChangedSince).moveInto(Changed))
        return Failed;
      Sources.keepAffected(Units, Changed);
    }
    keepShard(Units, Wanted.Shard, Wanted.Shards);
    if (const std::string &In = Running.SummariesIn;
        !In.empty() && !sys::fs::is_directory(In))
      return failure(
          "there is no folder '" + In +
          "'; name the one that the shards' --write-summaries filled");
    if (const std::string &Out = Running.SummariesOut; !Out.empty())
      if (const std::error_code Failed = sys::fs::create_directories(Out))
        return createFileError(Out, Failed);
    return Error::success();
  }

  LinkScope linkScope() {
    const bool IsOfChange = !Wanted.ChangedSince.empty();
    LinkScope Scope{Wanted.Paths, nullptr, IsOfChange || Wanted.Shards > 1};
    Scope.Selects = [this, IsOfChange](const CompileCommand &Command) {
      std::vector<Unit> One = {{Command, nullptr, {}}};
      if (IsOfChange)
        Sources.keepAffected(One, Changed);
      return !One.empty() &&
             hashBytes(sys::path::filename(Command.Filename)) % Wanted.Shards ==
                 Wanted.Shard - 1;
    };
    if (IsOfChange)
      Scope.HasChanged = [this](StringRef File) {
        return is_contained(Changed, File);
      };
    return Scope;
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

  Error merge() {
    if (Linking)
      if (Error Failed = Linking->update(Passes))
        return Failed;
    Findings = mergeFindings(Passes);
    if (Linking)
      Linking->addFindings(Findings);
    From.review(Findings);
    const auto InPython = [&](const Finding &Each) {
      return From.inPython(Each);
    };
    InBaseline = Accepted ? Accepted->filter(Findings, InPython) : 0;
    erase_if(Findings, [&](const Finding &Each) {
      return !Wanted.LineFilter.empty() &&
             !passes(From.inPython(Each), Wanted.LineFilter);
    });
    Kernels = mergeKernels(Passes, From);
    Gaps = mergeGaps(Passes);
    append_range(Gaps, GapsOfPasses);
    if (Linking)
      append_range(Gaps, Linking->report().Unparsed);
    From.review(Gaps);
    append_range(Gaps, Sources.pythonGaps());
    return Error::success();
  }

  Error analyse() {
    Passes = analyseUnits(Units, Running);
    if (Error Failed = analyseUnreadHeaders())
      return Failed;
    GapsOfPasses = addOtherPasses(Passes, Sources, Running);
    if (Running.Links && Running.SummariesOut.empty() &&
        (!Units.empty() || Wanted.Paths.empty() ||
         !all_of(Wanted.Paths, isPython)))
      Linking.emplace(Sources, Running, linkScope());
    if (Error Failed = merge())
      return Failed;
    // The tests set this, so that a second parse hides no fault of the first.
    for (const Analysed &Pass : Passes)
      if (!Pass.Retried.empty() &&
          sys::Process::GetEnv("CUDA_TIDY_FAIL_ON_RETRY"))
        Problems.insert(describeRetry(Pass));
    if (!Wanted.wantsFixes())
      return Error::success();
    std::vector<Finding> Fixable;
    copy_if(Findings, std::back_inserter(Fixable), [&](Finding &Each) {
      return fixOf(Each, Wanted.FixNotes || !Wanted.ExportFixes.empty());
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
              {File.str(), hashFile(File).value_or(0), File.str()});
    return merge();
  }

  Error analyseAgain() {
    if (Error Failed = Sources.forgetTexts())
      return Failed;
    return analyse();
  }

  /// Half a round of fixes may parse, and fail only in the linker.
  Error finishEarlierRounds() {
    std::set<StringRef> Folders;
    for (const Analysed &Pass : Passes)
      for (const ProjectFile &File : Pass.Made.ProjectFiles)
        Folders.insert(sys::path::parent_path(File.Path));
    bool HasFinishedAny = false;
    for (const StringRef Folder :
         make_filter_range(Folders, hasUnfinishedRound)) {
      if (!Wanted.Fix) {
        Problems.insert("an earlier --fix was cut off in '" + Folder.str() +
                        "'; run cuda-tidy --fix to finish it");
        continue;
      }
      if (Error Failed = finishRound(Folder))
        return Failed;
      say("note", "finished the fixes of an earlier run, which was cut off");
      HasFinishedAny = true;
    }
    return HasFinishedAny ? analyseAgain() : Error::success();
  }

  Expected<FixPlan> proved(FixOptions Asked) {
    Expected<FixPlan> Made =
        proveFixes(Findings, Passes, Sources, Running, Asked);
    if (Error Failed =
            Made ? proveLiterals(*Made, Sources, Asked) : Made.takeError())
      return Failed;
    return Made;
  }

  Error plan() { return proved({Wanted.FixNotes, Wanted.Fix}).moveInto(Plan); }

  Error prove() {
    if (!Wanted.ExportFixes.empty()) {
      // clang-apply-replacements takes the fixes on notes too, and none that
      // overlap.
      Expected<FixPlan> Proved =
          proved({/*FromNotes=*/true, /*WillWrite=*/false});
      if (!Proved)
        return Proved.takeError();
      std::set<const Message *> Kept;
      for (const ChosenFix &Each : Proved->Fixes)
        Kept.insert(Each.Said);
      for (Finding &Each : Findings)
        for (Message &Said :
             concat<Message>(MutableArrayRef(Each.Warning), Each.Notes))
          if (Kept.count(&Said) == 0)
            Said.Fix.clear();
    }
    return Wanted.Fix || Wanted.Diff ? plan() : Error::success();
  }

  std::vector<Failure> failures() const {
    std::set<std::pair<std::string, std::string>> Unique;
    for (const Analysed &Pass : make_filter_range(Passes, isAskedFor))
      if (const std::string Cause = Pass.Failure + Pass.Made.ParseError;
          !Cause.empty())
        Unique.emplace(From.ownerOf(realPath(Pass.Of.Command.Filename)), Cause);
    std::vector<Failure> All = Sources.pythonFailures();
    for (const auto &[File, Cause] : Unique)
      All.push_back({File, Cause});
    return All;
  }

  bool isIncomplete() const {
    return !Sources.pythonFailures().empty() ||
           any_of(make_filter_range(Passes, isAskedFor),
                  [&](const Analysed &Pass) {
                    return !Pass.Failure.empty() ||
                           (!Pass.Made.ParseError.empty() &&
                            (!Wanted.AllowParseErrors ||
                             Pass.Made.ProjectFiles.empty()));
                  });
  }

  std::vector<Finding> inPython() const {
    std::vector<Finding> All = Findings;
    for (Finding &Each : All)
      Each = From.inPython(Each);
    return All;
  }

  std::vector<Finding> shown() const {
    std::vector<Finding> All = Findings;
    for (Finding &Each : All)
      Each = From.asShown(Each);
    sort(All,
         [](const Finding &A, const Finding &B) { return A.key() < B.key(); });
    return All;
  }

  Error reproduce() {
    StringMap<const CompileCommand *> Commands;
    for (const Analysed &Pass : concat<const Analysed>(
             Passes, Linking ? Linking->others() : ArrayRef<Analysed>()))
      Commands.try_emplace(realPath(Pass.Of.Command.Filename),
                           &Pass.Of.Command);
    StringMap<unsigned> Names;
    unsigned Written = 0, Left = 0;
    for (const Finding &Each : Findings) {
      if (classOf(Each) == FindingClass::Advice ||
          Each.Check == ParseErrorCheck)
        continue;
      const CompileCommand *Command = Commands.lookup(Each.Unit);
      ++(Command ? Written : Left);
      if (!Command)
        continue;
      // Its scenario keeps the lines of the source that is compiled.
      Finding Own = From.inPython(Each);
      Own.Scenario = Each.Scenario;
      std::string Name = folderNameOf(Own);
      if (const unsigned Count = ++Names[Name]; Count > 1)
        Name += "-" + utostr(Count);
      if (Error Failed = writeReproducer(
              Own, *Command, absolutePath(Wanted.Reproduce) + "/" + Name,
              findReportRoot(Here),
              From.Embedded.contains(Each.Unit)
                  ? beforeLaunchers(From.text(Each.Unit))
                  : ""))
        return Failed;
    }
    say("note",
        "reproducers in '" + Wanted.Reproduce + "': " + utostr(Written) +
            (Left ? "; faults and hazards that no run of a kernel shows: " +
                        utostr(Left)
                  : ""));
    return Error::success();
  }

  Error report() {
    if (Wanted.Diff)
      writeDiff(changesOnDisk(Plan, From), Here, outs());
    if (!Wanted.NewBaseline.empty()) {
      if (!isIncomplete())
        if (Error Failed = Baseline::write(Wanted.NewBaseline, inPython()))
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
    if (!Wanted.Diff) {
      outs().enable_colors(Wanted.UseColor);
      const bool IsText = Wanted.Format <= OutputFormat::Line;
      std::vector<Finding> Shown = shown();
      erase_if(Shown, [&](const Finding &Each) {
        return classOf(Each) > Wanted.Shown;
      });
      writeReport({Shown, failures(), IsText ? Here : findReportRoot(Here),
                   Gaps, Kernels},
                  Wanted.Format, outs());
    }
    outs().flush();
    if (Error Failed =
            Wanted.Reproduce.empty() ? Error::success() : reproduce())
      return Failed;
    if (Wanted.ExportFixes.empty())
      return Error::success();
    std::string Yaml;
    raw_string_ostream OS(Yaml);
    exportFixes(inPython(), OS);
    return writeFile(Wanted.ExportFixes, Yaml);
  }

  /// One fix can overlap another or make room for one, so this goes on until
  /// none is left.
  Error fix() {
    constexpr unsigned MaxRounds = 10;
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      for (const Failure &Each : Plan.Refused)
        Problems.insert("not fixed: " + Each.Cause);
      if (Plan.Fixes.empty())
        break;
      if (Error Failed = writeChanges(changesOnDisk(Plan, From))) {
        Problems.insert("not fixed: " + toString(std::move(Failed)));
        break;
      }
      Fixed += Plan.Fixes.size();
      if (Error Failed = analyseAgain())
        return Failed;
      if (Error Failed = plan())
        return Failed;
    }
    return Error::success();
  }

  ExitCode conclude() const {
    for (const std::string &Each : Problems)
      say("error", Each);
    for (const std::string &Each : absentFunctions(Passes))
      say("note", "a fact is stated about '" + Each +
                      "', which no linted file defines");
    const std::vector<Failure> Failures = failures();
    const std::vector<Finding> Left = shown();
    const Conclusion Run{{Left, Failures, Here, Gaps, Kernels},
                         Passes,
                         isIncomplete(),
                         Fixed,
                         InBaseline,
                         Linking ? Linking->report() : LinkReport(),
                         From};
    Run.print(Wanted);
    if (Run.IsIncomplete || !Problems.empty() ||
        (Wanted.Strict && !Gaps.empty()))
      return CouldNotAnalyse;
    // Who requires proofs wants the run to fail, whatever --fail-on says.
    const bool LacksProof = any_of(Findings, [](const Finding &Each) {
      return Each.Check == "cuda-unproved";
    });
    return Run.found(Wanted.Failing) == 0 && !LacksProof ? Clean : HasFindings;
  }

  const Options &Wanted;
  RunOptions Running;
  Configs Settings;
  Project Sources;
  Origins &From = Sources.origins();
  std::string Here;
  std::optional<Baseline> Accepted;

  std::vector<std::string> Changed;
  std::vector<Unit> Units;
  std::vector<Analysed> Passes;
  std::optional<Link> Linking;
  std::vector<Finding> Findings;
  std::vector<Gap> Gaps, GapsOfPasses;
  std::vector<KernelRow> Kernels;
  /// It points into Findings.
  FixPlan Plan;
  std::set<std::string> Problems;
  size_t InBaseline = 0;
  size_t Fixed = 0;
};

} // namespace

Expected<ExitCode> lint(const Options &Wanted) { return Lint(Wanted).run(); }

} // namespace cudatidy
