#include "tools/command/Conclusion.h"
#include "report/Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

std::string counted(size_t Count, StringRef Noun) {
  return utostr(Count) + " " + Noun.str() + (Count == 1 ? "" : "s");
}

std::string listed(ArrayRef<std::string> Names, size_t Most) {
  return join(Names.take_front(Most), ", ") +
         (Names.size() > Most ? " and " + utostr(Names.size() - Most) + " more"
                              : "");
}

std::string placeOf(const Report &R, const Location &Where) {
  return displayPath(R, Where.File).str() + ":" + utostr(Where.Line);
}

/// One line for each cause, as a missing toolkit fails every file.
void explainFailures(const Conclusion &Run, const Options &Wanted) {
  std::map<StringRef, std::vector<std::string>> ByCause;
  for (const Failure &Each : Run.Of.Failures)
    ByCause[Each.Cause].emplace_back(displayPath(Run.Of, Each.File));
  for (const auto &[Cause, Files] : ByCause)
    say(Run.IsIncomplete ? "error" : "warning",
        "could not fully analyse " +
            listed(Files, Wanted.Verbose ? Files.size() : 5) + ": " + Cause);
}

void explainGaps(const Report &R, const Options &Wanted) {
  const StringRef Level = Wanted.Strict ? "error" : "note";
  std::map<StringRef, std::vector<std::string>> ByReason;
  for (const Gap &Each : R.Gaps) {
    if (Wanted.Verbose)
      say(Level, placeOf(R, Each.Where) + ": " + describe(Each));
    else if (Wanted.Strict || !Wanted.Quiet)
      ByReason[Each.Reason].push_back(
          Each.Function.empty()
              ? Each.Where.Offset ? placeOf(R, Each.Where)
                                  : displayPath(R, Each.Where.File).str()
              : "'" + Each.Function + "' (" + placeOf(R, Each.Where) + ")");
  }
  constexpr size_t Most = 3;
  for (const auto &[Reason, Names] : ByReason)
    say(Level, "analysed only in part, as " + Reason + ": " +
                   listed(Names, Most) +
                   (Names.size() > Most ? "; --verbose names them all" : ""));
}

void explainLink(const Conclusion &Run, const Options &Wanted) {
  const LinkReport &Linked = Run.Linked;
  const size_t Most = Wanted.Verbose ? SIZE_MAX : 3;
  std::set<std::string> Lacking;
  for (const std::string &File : Linked.Lacking)
    Lacking.emplace(displayPath(Run.Of, File));
  if (!Lacking.empty())
    say("note",
        "faults across files may be missed, as the cache has no current "
        "summary of " +
            listed(std::vector(Lacking.begin(), Lacking.end()), Most) +
            "; a run on the whole project stores them");
  for (const std::string &Name : Linked.Undecided)
    say("note", "did not follow the calls of '" + Name +
                    "', as several files define it and any may be meant");
  if (!Wanted.Running.SummariesOut.empty() && !Wanted.Quiet)
    say("note", "each file was analysed alone; --merge gives the findings of "
                "the whole program");
  if (Wanted.Verbose && Linked.Relinked != 0)
    say("note", formatv("linking took {0:f2} s, and analysed {1} again",
                        Linked.Seconds, counted(Linked.Relinked, "file")));
}

/// Why a fix that was asked for is not there, or empty.
StringRef withheld(const Finding &Found, const Options &Wanted) {
  if (Found.Warning.Withheld.empty() &&
      (Wanted.FixNotes || !Wanted.ExportFixes.empty()))
    for (const Message &Note : Found.Notes)
      if (!Note.Withheld.empty())
        return Note.Withheld;
  return Found.Warning.Withheld;
}

void explainDetails(const Conclusion &Run, const Options &Wanted) {
  for (const Finding &Each : Run.Of.Findings)
    if (const StringRef Reason = withheld(Each, Wanted); !Reason.empty())
      say("note", placeOf(Run.Of, Each.Warning.Where) + ": the fix of " +
                      Each.Check + " is withheld: " + Reason);
  for (const Analysed &Pass : Run.Passes) {
    if (!Pass.Retried.empty())
      say("note", describeRetry(Pass));
    if (Pass.RoundsOfRepairs != 0)
      say("note", displayPath(Run.Of, Pass.Of.Command.Filename) +
                      " was parsed again after " +
                      counted(Pass.RoundsOfRepairs, "round") + " of repairs");
  }
}

StringRef withoutPrefix(StringRef Check) {
  Check.consume_front("cuda-");
  return Check;
}

/// Such as "fault: 1 divergent-barrier, 2 shared-race". Without the prefix, a
/// script that searches the output for a check's name meets findings alone.
void countByClass(const Report &R) {
  std::map<FindingClass, std::map<StringRef, size_t>> Counts;
  for (const Finding &Each : R.Findings)
    if (Each.Check != ParseErrorCheck)
      ++Counts[classOf(Each)][withoutPrefix(Each.Check)];
  for (const auto &[Class, ByCheck] : Counts) {
    std::vector<std::string> Parts;
    for (const auto &[Check, Count] : ByCheck)
      Parts.push_back(utostr(Count) + " " + Check.str());
    say(className(Class), join(Parts, ", "));
  }
}

/// Such as "41 kernels: 35 checked, 2 with faults, 1 conditional, 3 undecided".
void countKernels(const Report &R) {
  std::map<Verdict, size_t> Counts;
  for (const KernelRow &Each : R.Kernels)
    ++Counts[std::max(Each.verdict(), Verdict::Tested)];
  std::vector<std::string> Parts;
  for (const auto &[Is, Word] : {std::pair(Verdict::Tested, " checked"),
                                 {Verdict::Fault, " with faults"},
                                 {Verdict::Conditional, " conditional"},
                                 {Verdict::Undecided, " undecided"}})
    if (Counts[Is] != 0)
      Parts.push_back(utostr(Counts[Is]) + Word);
  if (!Parts.empty())
    say(counted(R.Kernels.size(), "kernel"), join(Parts, ", "));
}

void count(const Conclusion &Run, const Options &Wanted) {
  countKernels(Run.Of);
  countByClass(Run.Of);
  std::set<StringRef> Files;
  std::set<StringRef> Parsed;
  for (const Analysed &Pass : make_filter_range(Run.Passes, isAskedFor)) {
    const StringRef File = Run.From.ownerOf(Pass.Of.Command.Filename);
    Files.insert(File);
    if (!Pass.WasCached)
      Parsed.insert(File);
  }
  std::set<StringRef> Failed;
  for (const Failure &Each : Run.Of.Failures)
    Failed.insert(Each.File);
  std::set<std::pair<StringRef, unsigned>> Partial;
  for (const Gap &Each : Run.Of.Gaps)
    if (Each.Function.empty())
      Failed.insert(Each.Where.File);
    else
      Partial.emplace(Each.Where.File, Each.Where.Offset);
  errs() << "cuda-tidy: " << counted(Run.found(), "finding")
         << (Wanted.Fix ? " left" : "") << " in "
         << counted(Files.size(), "file");
  const auto Add = [](size_t Count, const Twine &What) {
    if (Count != 0)
      errs() << ", " << Count << " " << What;
  };
  Add(Wanted.Fix ? 0 : Files.size() - Parsed.size(), "from the cache");
  if (Run.Linked.PlainFiles != 0)
    errs() << ", linked with " << counted(Run.Linked.PlainFiles, "C++ file");
  Add(Failed.size(), "not fully analysed");
  Add(Run.found() - Run.found(Wanted.Shown), "not shown");
  Add(Run.Fixed, "fixed");
  Add(count_if(Run.Of.Findings,
               [](const Finding &Each) { return !Each.Warning.Fix.empty(); }),
      "fixable with --fix");
  if (Wanted.wantsFixes())
    Add(count_if(Run.Of.Findings,
                 [&](const Finding &Each) {
                   return !withheld(Each, Wanted).empty();
                 }),
        Wanted.Verbose ? "withheld" : "withheld (--verbose says why)");
  Add(Run.InBaseline, "in the baseline");
  if (!Partial.empty())
    errs() << ", " << counted(Partial.size(), "function")
           << " analysed only in part";
  errs() << "\n";
}

} // namespace

void say(StringRef Level, const Twine &Text) {
  errs() << "cuda-tidy: " << Level << ": " << printable(Text.str()) << "\n";
}

std::string describeRetry(const Analysed &Pass) {
  return "'" + Pass.Of.Command.Filename + "' parsed only without shortcuts (" +
         Pass.Retried + "); please report this";
}

size_t Conclusion::found(FindingClass Mildest) const {
  return count_if(Of.Findings, [&](const Finding &Each) {
    return Each.Check != ParseErrorCheck && classOf(Each) <= Mildest;
  });
}

void Conclusion::print(const Options &Wanted) const {
  if (Wanted.ShowsKernels)
    writeKernels(Of, Wanted.Format <= OutputFormat::Line && !Wanted.Diff
                         ? outs()
                         : errs());
  outs().flush();
  explainFailures(*this, Wanted);
  explainGaps(Of, Wanted);
  explainLink(*this, Wanted);
  if (Wanted.Verbose)
    explainDetails(*this, Wanted);
  // Python files without CUDA are no news.
  if (!Wanted.Quiet &&
      (!Passes.empty() || !Of.Gaps.empty() || Wanted.Paths.empty() ||
       !all_of(Wanted.Paths, isPython)))
    count(*this, Wanted);
}

} // namespace cudatidy
