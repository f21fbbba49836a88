#include "tools/command/Options.h"
#include "compile/Files.h"
#include "run/Cache.h"
#include "source/Formula.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"

using namespace llvm;

namespace cudatidy {
namespace {

cl::OptionCategory Files("1. Files and flags");
cl::OptionCategory Checks("2. Checks");
cl::OptionCategory Output("3. Output");
cl::OptionCategory Fixes("4. Fixes");
cl::OptionCategory Resources("5. Time and memory");
cl::OptionCategory Actions("6. In place of linting");

template <class T> class Flag : public cl::opt<T> {
public:
  template <class... More>
  Flag(cl::OptionCategory &Group, StringRef Name, StringRef Value,
       StringRef Help, const More &...Modifiers)
      : cl::opt<T>(Name, cl::cat(Group), cl::value_desc(Value), cl::desc(Help),
                   Modifiers...) {}

  std::optional<T> ifGiven() const {
    return this->getNumOccurrences() == 0 ? std::nullopt
                                          : std::optional<T>(*this);
  }
};
using Text = Flag<std::string>;
using Switch = Flag<bool>;
using Number = Flag<unsigned>;

cl::list<std::string> Paths(cl::Positional, cl::cat(Files),
                            cl::desc("[files or folders] [-- compiler flags]"));
Text Database(Files, "p", "DIR", "The folder of compile_commands.json");
Text StdinName(Files, "stdin-filename", "NAME",
               "Lint the standard input as if it were this file");
Text CudaPath(Files, "cuda-path", "DIR",
              "The CUDA Toolkit to take headers from");
cl::list<std::string>
    ExtraArgs("extra-arg", cl::cat(Files), cl::value_desc("FLAG"),
              cl::desc("Add a flag to every compile command"));
cl::list<std::string>
    ExtraArgsBefore("extra-arg-before", cl::cat(Files), cl::value_desc("FLAG"),
                    cl::desc("The same, ahead of the command's own flags"));
cl::list<std::string>
    Facts("assume", cl::cat(Checks), cl::value_desc("'FUNCTION: CONDITION'"),
          cl::desc("Take a condition to hold whenever a function is entered"));
Switch Strict(Files, "strict", "",
              "Exit with 2 for a function that was analysed only in part");
Flag<bool>
    AllowParseErrors(Files, "allow-parse-errors", "",
                     "Do not exit with 2 for a file that parsed only in part");
Flag<PassChoice> Passes(
    Files, "passes", "", "The compiler's passes to analyse",
    cl::init(PassChoice::Needed),
    cl::values(clEnumValN(PassChoice::Needed, "needed",
                          "Those that compile different CUDA code (default)"),
               clEnumValN(PassChoice::Device, "device",
                          "The highest architecture alone"),
               clEnumValN(PassChoice::All, "all",
                          "The host and every architecture")));
Text ChangedSince(
    Files, "changed-since", "REV",
    "Only what changed since REV, and the findings that this causes");
Text Shard(Files, "shard", "K/N", "Only the K-th of N parts of the files");
Switch NoLink(Files, "no-link", "", "Analyse each file alone");
Text WriteSummaries(
    Files, "write-summaries", "DIR",
    "Keep each file's results there, and leave linking to --merge");
Text Merge(Files, "merge", "DIR",
           "Take the results that shards wrote there, and finish the run");

Text CheckGlobs(Checks, "checks", "GLOBS",
                "Checks to add or, after '-', to remove");
Text ConfigText(Checks, "config", "YAML",
                "A configuration in place of .clang-tidy");
Text ConfigFile(Checks, "config-file", "FILE", "The same from a file");
Text HeaderFilter(Checks, "header-filter", "REGEX",
                  "Report only in these headers");
Text ExcludeHeaders(Checks, "exclude-header-filter", "REGEX",
                    "Do not report in these headers");
Text LineFilter(
    Checks, "line-filter", "JSON",
    R"(Report only in these lines: [{"name":"a.cu","lines":[[1,9]]}])");
Text AsErrors(Checks, "warnings-as-errors", "GLOBS",
              "Checks to report as errors");

Flag<OutputFormat> Format(
    Output, "output-format", "", "The format on stdout",
    cl::values(
        clEnumValN(OutputFormat::Text, "text", "Clang's (default)"),
        clEnumValN(OutputFormat::Line, "line", "One line for each finding"),
        clEnumValN(OutputFormat::Html, "html", "One self-contained page"),
        clEnumValN(OutputFormat::Json, "json", "JSON"),
        clEnumValN(OutputFormat::Sarif, "sarif", "SARIF 2.1.0"),
        clEnumValN(OutputFormat::GitHub, "github", "GitHub annotations"),
        clEnumValN(OutputFormat::GitLab, "gitlab", "GitLab Code Quality")));
cl::ValuesClass classes() {
  return cl::values(
      clEnumValN(FindingClass::Fault, "fault", "Wrong results and hangs"),
      clEnumValN(FindingClass::Hazard, "hazard",
                 "Also what is undefined but often works"),
      clEnumValN(FindingClass::Advice, "advice", "Everything (default)"));
}
Flag<FindingClass> Show(Output, "show", "", "The findings to print", classes(),
                        cl::init(FindingClass::Advice));
Flag<FindingClass> FailOn(Output, "fail-on", "",
                          "The findings that make the exit code 1", classes(),
                          cl::init(FindingClass::Advice));
Switch UseColor(Output, "use-color", "", "Use colour (default: on a terminal)");
Switch Quiet(Output, "quiet", "", "Show no progress and no summary");
Switch Verbose(Output, "verbose", "",
               "Name all that was not analysed, and why fixes are withheld");
Switch Kernels(Output, "kernels", "",
               "List each kernel with its launches and its verdicts");
Switch Prove(Output, "prove", "",
             "Try harder to prove kernels, and list what is left");
Switch RequireProof(Output, "require-proof", "",
                    "Report each kernel with a verdict short of proved");
Text BaselineFile(Output, "baseline", "FILE", "Leave out the findings in FILE");
Text NewBaseline(Output, "write-baseline", "FILE",
                 "Accept all findings, in FILE");

Switch Fix(Fixes, "fix", "", "Apply the fixes that keep behaviour");
Switch FixNotes(Fixes, "fix-notes", "",
                "Also apply the fixes on notes, which need review");
Switch Diff(Fixes, "diff", "",
            "Print the fixes as a patch, and change nothing");
Text Reproduce(Output, "reproduce", "DIR",
               "Write a program for each finding that shows it on a GPU");
Text ExportFixes(Fixes, "export-fixes", "FILE",
                 "Write the fixes for clang-apply-replacements");

Number Jobs(Resources, "j", "N",
            "Files to analyse at once (default: all cores)", cl::Prefix);
Number Timeout(Resources, "timeout", "SECONDS",
               "For one file (default: 600; 0 is none)", cl::init(600));
Number Memory(Resources, "memory-limit", "MB",
              "For one file (default: 8192; 0 is none)", cl::init(8192));
Number Effort(Resources, "effort", "N",
              "Multiply the steps that an analysis may take (default: 1)");
Text CacheFolder(Resources, "cache-dir", "DIR",
                 "The cache (default: $XDG_CACHE_HOME/cuda-tidy)");
Number CacheSize(Resources, "cache-size", "MB",
                 "The bound on the cache (default: 2048)", cl::init(2048));
Switch NoCache(Resources, "no-cache", "", "Neither read nor write the cache");
Switch NoShortcuts(Resources, "no-shortcuts", "",
                   "Parse every header in full, for every file");

Switch ListChecks(Actions, "list-checks", "",
                  "List the checks, and which are on");
Switch DumpConfig(Actions, "dump-config", "",
                  "Print the configuration, with the options of the checks");
Text DumpTrace(Actions, "dump-trace", "FUNCTION",
               "Print what the checks see of a function");
Switch ExplainCosts(
    Actions, "explain-costs", "",
    "List each kernel's accesses with their wavefronts or sectors");
Text Explain(Actions, "explain", "CHECK", "Print the page of a check");
Switch Init(Actions, "init", "",
            "Write .clang-tidy and .clangd where there are none");
Switch PrintPluginPath(Actions, "print-plugin-path", "",
                       "Name the plugin for clang-tidy --load");
Text ExportCommands(Actions, "export-compile-commands", "DIR",
                    "Write a database that stock clang-tidy can use");

Error readShard(Options &Made) {
  const auto [Index, Count] = StringRef(Shard).split('/');
  if (Shard.ifGiven() && (Index.getAsInteger(10, Made.Shard) ||
                          Count.getAsInteger(10, Made.Shards) ||
                          Made.Shard < 1 || Made.Shard > Made.Shards))
    return failure("--shard=" + Shard +
                   " names no shard; write K/N with K from 1 to N");
  return Error::success();
}

Error readLineFilter(Options &Made) {
  clang::tidy::ClangTidyGlobalOptions Parsed;
  if (!LineFilter.empty() && clang::tidy::parseLineFilter(LineFilter, Parsed))
    return failure(
        R"(--line-filter is malformed; write one such as [{"name":"a.cu","lines":[[1,9]]}])");
  Made.LineFilter = std::move(Parsed.LineFilter);
  return Error::success();
}

Error rejectConflicts() {
  const std::initializer_list<std::pair<const cl::Option *, const cl::Option *>>
      Pairs = {{&Fix, &Diff},
               {&Diff, &Format},
               {&DumpTrace, &ExplainCosts},
               {&StdinName, &Fix},
               {&StdinName, &FixNotes},
               {&StdinName, &ChangedSince},
               {&ConfigText, &ConfigFile},
               {&Fix, &NewBaseline},
               {&FixNotes, &NewBaseline},
               {&Shard, &NewBaseline},
               {&Merge, &Shard},
               {&Merge, &NoLink},
               {&Merge, &WriteSummaries},
               {&WriteSummaries, &NoLink},
               {&WriteSummaries, &NewBaseline},
               {&LineFilter, &NewBaseline},
               {&ChangedSince, &NewBaseline}};
  for (const auto &[A, B] : Pairs)
    if (A->getNumOccurrences() != 0 && B->getNumOccurrences() != 0)
      return failure("--" + A->ArgStr + " and --" + B->ArgStr +
                     " do not go together; leave one out");
  if (StdinName.ifGiven() && (StdinName.empty() || !Paths.empty()))
    return failure("--stdin-filename takes the one name to lint; give it that, "
                   "and name no other file");
  for (const Text *Folder : {&WriteSummaries, &Merge})
    if (Folder->ifGiven() == "")
      return failure("--" + Folder->ArgStr + " is empty; give it a folder");
  if (Effort.ifGiven() && (Effort < 1 || Effort > 1000))
    return failure("--effort is out of range; give it a number from 1 to 1000");
  if (Error Wrong = parseFacts(join(Facts, ";")).takeError())
    return failure("--assume: " + toString(std::move(Wrong)));
  if (ChangedSince.ifGiven() == "")
    return failure("--changed-since is empty; give it a revision");
  return Error::success();
}

} // namespace

Expected<Options> parseOptions(ArrayRef<const char *> Args) {
  Options Made;
  const auto *Dashes = find(Args, StringRef("--"));
  if (Dashes != Args.end())
    Made.Sources.Flags.emplace(Dashes + 1, Args.end());
  cl::HideUnrelatedOptions(
      {&Files, &Checks, &Output, &Fixes, &Resources, &Actions});
  cl::SetVersionPrinter([](raw_ostream &OS) {
    OS << "cuda-tidy " CUDA_TIDY_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  if (!cl::ParseCommandLineOptions(
          static_cast<int>(Dashes - Args.begin()), Args.data(),
          "A linter for CUDA. It exits with 0 if the code is clean, 1 if there "
          "are\n"
          "findings, and 2 if something could not be analysed.\n",
          &errs()))
    std::exit(CouldNotAnalyse);
  if (Error Failed = joinErrors(joinErrors(rejectConflicts(), readShard(Made)),
                                readLineFilter(Made)))
    return Failed;

  Made.Paths.assign(Paths.begin(), Paths.end());
  Made.StdinName = StdinName;
  if (!StdinName.empty())
    Made.Paths = {StdinName};
  Made.Sources.Database = Database;
  Made.Sources.ExtraArgsBefore.assign(ExtraArgsBefore.begin(),
                                      ExtraArgsBefore.end());
  Made.Sources.ExtraArgs.assign(ExtraArgs.begin(), ExtraArgs.end());
  Made.Sources.Translation.CudaPath =
      CudaPath.empty() ? "" : absolutePath(CudaPath);
  Made.ChangedSince = ChangedSince;
  Made.AllowParseErrors = AllowParseErrors;

  Made.Configuration.Text = ConfigText;
  Made.Configuration.File = ConfigFile;
  Made.Configuration.Dumped = DumpTrace;
  Made.Configuration.ExplainsCosts = ExplainCosts;
  clang::tidy::ClangTidyOptions &Overrides = Made.Configuration.Overrides;
  Overrides.Checks = CheckGlobs.ifGiven();
  Overrides.HeaderFilterRegex = HeaderFilter.ifGiven();
  Overrides.ExcludeHeaderFilterRegex = ExcludeHeaders.ifGiven();
  Overrides.WarningsAsErrors = AsErrors.ifGiven();
  if (Effort.ifGiven())
    Overrides.CheckOptions["cuda-divergent-barrier.Effort"].Value =
        std::to_string(Effort);
  if (Prove || RequireProof)
    Overrides.CheckOptions["cuda-unproved.Effort"].Value = "20";
  if (RequireProof) {
    Overrides.Checks =
        (Overrides.Checks ? *Overrides.Checks + "," : "") + "cuda-unproved";
    Overrides.CheckOptions["cuda-unproved.Required"].Value = "true";
  }
  if (!Facts.empty())
    Overrides.CheckOptions["cuda-divergent-barrier.AlsoAssume"].Value =
        join(Facts, ";");

  RunOptions &Running = Made.Running;
  Running.Translation = Made.Sources.Translation;
  Running.Limits = {Jobs != 0 ? Jobs
                              : hardware_concurrency().compute_thread_count(),
                    Timeout, Memory};
  if (!NoCache)
    Running.CacheFolder = CacheFolder.ifGiven().value_or(defaultCacheFolder());
  Running.CacheBytes = std::max<uint64_t>(uint64_t{CacheSize} << 20, 1);
  Running.Passes = Passes;
  Running.UseShortcuts = !NoShortcuts;
  Running.Links = !NoLink && DumpTrace.empty() && !ExplainCosts;
  Running.SummariesOut = WriteSummaries;
  Running.SummariesIn = Merge;

  Made.Format = Format;
  Made.Shown = Show;
  Made.Failing = FailOn;
  Made.UseColor = UseColor.ifGiven().value_or(
      outs().has_colors() &&
      sys::Process::GetEnv("NO_COLOR").value_or("").empty());
  Made.Quiet = Quiet;
  Made.Verbose = Verbose;
  Made.ShowsKernels = Kernels || Prove;
  // The merge of shards may ask for any format.
  Running.WantsProofs =
      Made.ShowsKernels || Made.Format == OutputFormat::Json ||
      Made.Format == OutputFormat::Html || !Running.SummariesOut.empty();
  Made.Strict = Strict;
  Made.Baseline = BaselineFile;
  Made.NewBaseline = NewBaseline;
  Made.Fix = (Fix || FixNotes) && !Diff;
  Made.FixNotes = FixNotes;
  Made.Diff = Diff;
  Made.ExportFixes = ExportFixes;
  Made.Reproduce = Reproduce;
  Made.ListChecks = ListChecks;
  Made.DumpConfig = DumpConfig;
  Made.PrintPluginPath = PrintPluginPath;
  Made.Init = Init;
  Made.Explain = Explain;
  Made.ExportCommands = ExportCommands;
  return Made;
}

} // namespace cudatidy
