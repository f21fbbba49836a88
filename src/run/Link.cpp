#include "run/Link.h"
#include "analysis/Aliasing.h"
#include "link/Linker.h"
#include "project/Config.h"
#include "run/Cache.h"
#include "run/Merge.h"
#include "run/StoredProgram.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

/// Whether the callee's summary may change the caller's findings.
bool learnsFromCallee(const Graph &Whole, Node Caller, Node Callee) {
  return Whole.reaches(Callee,
                       Whole.entry(Callee).has(FunctionEntry::Kernel)
                           ? FunctionEntry::WaitsForGrid
                           : FunctionEntry::Waits | FunctionEntry::Runs) ||
         Whole.entry(Caller).has(FunctionEntry::WantsBodies);
}

/// The checks that look at what host functions in other files do.
constexpr std::array HostChecks = {"cuda-async-hazard", "cuda-memory-space",
                                   "cuda-mismatched-free", "cuda-size-mismatch",
                                   "cuda-stream-mismatch"};

/// How the other summaries may affect the findings that a module has alone.
enum class Effect : uint8_t { None, MayClear, MayChange };

/// A cheap test from the summaries, which spares most modules a second parse.
Effect effectOn(unsigned In, const Config &Settings, Linker &Joined,
                Terms &Pool) {
  Effect Least = Effect::None;
  const Graph &Whole = Joined.graph();
  const bool ChecksAliases =
      binary_search(Settings.Enabled, "cuda-restrict-aliasing");
  const bool ChecksHost = any_of(HostChecks, [&](StringRef Name) {
    return binary_search(Settings.Enabled, Name);
  });
  const auto IsBroken = [&](const Promise *Made) {
    return !findAliases(*Made, Pool, [&](const Symbol &Maker) {
              return Joined.bodyOf(Maker);
            }).empty();
  };
  for (const Node Each : Whole.nodesOf(In)) {
    const FunctionEntry &Function = Whole.entry(Each);
    for (const auto [Index, Call] : enumerate(Function.Calls))
      if (!Call.IsLocal && any_of(Whole.targetsOf(Each, Index), [&](Node To) {
            return learnsFromCallee(Whole, Each, To);
          }))
        return Effect::MayChange;
    if ((ChecksAliases && any_of(Joined.promisesMetIn(Each), IsBroken)) ||
        (ChecksHost && Joined.meetsSuspectEffect(Each)))
      return Effect::MayChange;
    const std::optional<Node> Called = Function.has(FunctionEntry::WantsCallers)
                                           ? Whole.find(In, Function.Name)
                                           : std::nullopt;
    if (!Called)
      continue;
    if (Function.has(FunctionEntry::Kernel)
            ? !Joined.launchesOf(*Called).empty()
            : Joined.hasTellingCaller(*Called, /*AlsoLimits=*/false) == true)
      return Effect::MayChange;
    if (Joined.hasTellingCaller(*Called, /*AlsoLimits=*/true) == true)
      Least = Effect::MayClear;
  }
  return Least;
}

/// The findings of some selected passes.
class FindingSet {
public:
  void add(const Analysed &Pass) {
    for (const Finding &Each : Pass.Made.Findings)
      if (Pass.Of.IsSelected)
        Keys.emplace(Each.key());
  }
  bool hasAllOf(const Analysed &Pass) const {
    return all_of(Pass.Made.Findings, [&](const Finding &Each) {
      return Keys.count(decltype(Keys)::key_type(Each.key())) != 0;
    });
  }

private:
  std::set<std::tuple<std::string, unsigned, std::string, std::string>> Keys;
};

/// The modules whose summaries the analysis of the module In may read.
std::set<unsigned> importsOf(const Graph &Whole, unsigned In) {
  std::set<unsigned> Modules;
  for (const Node Each : Whole.below(In, MattersToCallers)) {
    Modules.insert(Each.In);
    // A virtual call depends on all its targets, even those that have no
    // effect.
    for (unsigned Call = 0; Call < Whole.entry(Each).Calls.size(); ++Call)
      if (const auto Targets = Whole.targetsOf(Each, Call);
          any_of(Targets, [&](Node To) {
            return Whole.reaches(To, MattersToCallers) ||
                   Whole.entry(Each).has(FunctionEntry::WantsBodies);
          }))
        for (const Node To : Targets)
          Modules.insert(To.In);
  }
  for (const Node Each : Whole.above(In, FunctionEntry::WantsCallers))
    Modules.insert(Each.In);
  return Modules;
}

/// A digest that changes with those modules, and with the source text that
/// notes may quote from them.
std::string digestOf(const std::set<unsigned> &Modules,
                     ArrayRef<Analysed *> Members) {
  std::vector<std::string> Parts;
  Parts.reserve(Modules.size());
  for (const unsigned In : Modules)
    Parts.push_back(Members[In]->Key + utohexstr(Members[In]->Version));
  sort(Parts);
  return Cache::key(Parts);
}

} // namespace

void Link::takeStock(const LinkedPasses &Joined) {
  std::set<std::string> Undecided;
  for (const auto [In, Pass] : enumerate(Joined.Members)) {
    if (!isAskedFor(*Pass))
      continue;
    for (const StringRef Name : Joined.Whole->undecidedIn(In))
      Undecided.insert(Name.str());
  }
  Report.Undecided.assign(Undecided.begin(), Undecided.end());
  Report.Lacking = Others.lacking();
  Report.PlainFiles = count_if(Others.found(), isAskedFor);
  Report.Unparsed.clear();
  for (const Analysed &Pass : Others.found())
    if (const std::string Cause = Pass.Failure + Pass.Made.ParseError;
        !Cause.empty() && (isAskedFor(Pass) || !Pass.WasCached))
      Report.Unparsed.push_back(gapOfFile(
          Pass.Of.Command.Filename,
          "its calls of CUDA code could not be followed (" + Cause + ")"));
    else if (isAskedFor(Pass))
      append_range(Report.Unparsed, Pass.Made.Gaps);
}

void Link::relink(ArrayRef<LinkJob> Jobs, ArrayRef<Analysed *> Members) {
  std::vector<Analysed> Again = relinkUnits(Jobs, Options);
  for (auto [Job, Linked] : zip(Jobs, Again)) {
    Analysed &Pass = *Members[Job.Own];
    Pass.LinkedWith = Job.Digest;
    Pass.Failure = Linked.Failure;
    if (Linked.Failure.empty())
      Pass.Made = std::move(Linked.Made);
    Report.Relinked += Linked.WasCached ? 0 : 1;
  }
}

Error Link::update(MutableArrayRef<Analysed> Passes) {
  Expected<LinkedPasses> Joined = Others.gather(Passes);
  if (!Joined)
    return Joined.takeError();
  const auto Start = std::chrono::steady_clock::now();
  const ArrayRef<Analysed *> Members = Joined->Members;
  Terms Pool;
  Linker Summaries(*Joined->Whole, Pool);
  // A finding in a header stands if one file keeps it. So a file that can only
  // lose findings waits, and is skipped if earlier files keep all of them.
  std::vector<LinkJob> Jobs, Waiting;
  FindingSet Tried, Kept;
  for (const auto [In, Pass] : enumerate(Members)) {
    const bool IsInRun =
        isAskedFor(*Pass) || (Pass >= Passes.begin() && Pass < Passes.end());
    if (!IsInRun &&
        !(Scope.HasChanged && Scope.covers(Pass->Of.Command.Filename)))
      continue;
    const Effect Possible = effectOn(In, *Pass->Of.Settings, Summaries, Pool);
    if (Possible == Effect::None)
      continue;
    const std::set<unsigned> Imports = importsOf(*Joined->Whole, In);
    if (!IsInRun && none_of(Imports, [&](unsigned Other) {
          return isAskedFor(*Members[Other]);
        }))
      continue;
    const bool Waits = Possible == Effect::MayClear && Tried.hasAllOf(*Pass);
    Tried.add(*Pass);
    if (std::string Digest = digestOf(Imports, Members);
        Digest != Pass->LinkedWith)
      (Waits ? Waiting : Jobs)
          .push_back({Pass, Joined->Whole, static_cast<unsigned>(In),
                      std::move(Digest)});
  }
  relink(Jobs, Members);
  for (const Analysed *Pass : Members)
    if (!Pass->LinkedWith.empty())
      Kept.add(*Pass);
  erase_if(Waiting,
           [&](const LinkJob &Job) { return Kept.hasAllOf(*Job.First); });
  relink(Waiting, Members);
  for (Analysed *Pass : Members)
    Pass->Parse.reset();
  takeStock(*Joined);
  if (Scope.HasChanged)
    findCalledByChange(*Joined);
  if (Others.hasSearched())
    storeProgram(*Joined, Options);
  Report.Seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - Start)
          .count();
  return Error::success();
}

void Link::findCalledByChange(const LinkedPasses &Joined) {
  const Graph &Whole = *Joined.Whole;
  std::vector<unsigned> Changed;
  for (const auto [In, Pass] : enumerate(Joined.Members))
    if (isAskedFor(*Pass))
      Changed.push_back(In);
  for (const Node Each : Whole.below(Changed, FunctionEntry::WantsCallers))
    if (const StringRef File = Joined.Members[Each.In]->Of.Command.Filename;
        Whole.entry(Each).has(FunctionEntry::WantsCallers) &&
        Scope.covers(File))
      CalledByChange[File].insert(Whole.entry(Each).Word);
}

/// Whether a changed file has a part in a finding. The notes lead through all
/// such files, except for the callers that give its launch a size.
bool Link::restsOnChange(const Finding &Found, const Analysed &In) const {
  const auto Called = CalledByChange.find(In.Of.Command.Filename);
  return any_of(Found.Notes,
                [&](const Message &Note) {
                  return Scope.HasChanged(Note.Where.File);
                }) ||
         any_of(Found.Launchers, [&](StringRef Name) {
           return Called != CalledByChange.end() &&
                  Called->second.contains(Name);
         });
}

void Link::addFindings(std::vector<Finding> &Sorted) const {
  std::vector<Analysed> Shown;
  for (const Analysed &Pass : Others.found()) {
    if (Pass.LinkedWith.empty() && !isAskedFor(Pass) &&
        !CalledByChange.contains(Pass.Of.Command.Filename))
      continue;
    Analysed &Copy = Shown.emplace_back(Pass);
    Copy.Of.IsSelected = true;
    // For an unchanged file, keep only the findings that rest on the change.
    erase_if(Copy.Made.Findings, [&](const Finding &Each) {
      return Each.Check == ParseErrorCheck ||
             (!isAskedFor(Pass) && !restsOnChange(Each, Pass));
    });
  }
  if (Shown.empty())
    return;
  const auto ByKey = [](const Finding &A, const Finding &B) {
    return A.key() < B.key();
  };
  std::vector<Finding> More = mergeFindings(Shown), All;
  for (Finding &Each : More)
    // Drop the fixes, as they were not checked against the other files.
    for (Message &Said :
         concat<Message>(MutableArrayRef(Each.Warning), Each.Notes))
      Said.Fix.clear();
  std::set_union(Sorted.begin(), Sorted.end(), More.begin(), More.end(),
                 std::back_inserter(All), ByKey);
  Sorted = std::move(All);
}

} // namespace cudatidy
