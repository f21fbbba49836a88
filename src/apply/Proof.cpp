#include "apply/Proof.h"
#include "apply/Signatures.h"
#include "compile/Files.h"
#include "project/Architectures.h"
#include "project/Sources.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

/// One pass over a unit that the fixes can affect.
struct Probe {
  /// Without changes.
  SurveyJob Job;
  Analysed Before;
  StringSet<> Files;
  /// By the digest of the inquiry.
  StringMap<Analysed> After;

  bool reads(const ChosenFix &Fix) const {
    return any_of(Fix.Said->Fix,
                  [&](const Edit &Each) { return Files.contains(Each.File); });
  }
};

class Prover {
public:
  Prover(Project &Sources, const RunOptions &Running)
      : Sources(Sources), Running(Running), Here(realPath(".") + "/") {}

  /// Surveys the units as they are, once for all the fixes that may be tried.
  Error start(ArrayRef<const Message *> Fixes, ArrayRef<Analysed> Passes) {
    StringSet<> Names;
    std::map<std::tuple<StringRef, unsigned, bool>, EditedFunction> Functions;
    for (const Message *Said : Fixes) {
      for (const Edit &Each : Said->Fix)
        Edited.insert(Each.File);
      for (const EditedFunction &Each : Said->Edited) {
        Functions.try_emplace({Each.File, Each.Begin, Each.InParameters}, Each);
        if (Each.InParameters)
          Names.insert(Each.Name);
      }
    }
    std::vector<Unit> Known;
    for (const Analysed &Pass : Passes)
      Known.push_back(Pass.Of);
    Expected<std::vector<Unit>> Units = Sources.affected(Edited, Names, Known);
    if (!Units)
      return Units.takeError();
    SurveyJob Common;
    append_range(Common.Asked.Functions, make_second_range(Functions));
    for (const StringRef File : Edited.keys())
      Common.Edited.push_back(File.str());
    addProbes(*Units, Common);
    std::vector<SurveyJob> Jobs;
    Jobs.reserve(Probes.size());
    for (const Probe &Each : Probes)
      Jobs.push_back(Each.Job);
    for (auto [Each, Made] : zip(Probes, surveyUnits(Jobs, Running))) {
      Each.Before = std::move(Made);
      for (const ProjectFile &File : Each.Before.Made.ProjectFiles)
        Each.Files.insert(File.Path);
    }
    return Error::success();
  }

  /// Withholds fixes that fail. Returns false if none does.
  bool refute(const FixPlan &Plan) {
    // clang-tidy's own fixes are meant to change names, and need only compile.
    std::vector<ChosenFix> All;
    copy_if(Plan.Fixes, std::back_inserter(All),
            std::mem_fn(&ChosenFix::isOurs));
    const size_t Ours = All.size();
    copy_if(Plan.Fixes, std::back_inserter(All),
            std::not_fn(&ChosenFix::isOurs));
    return withholdUnparsed(All) ||
           sift(Plan, ArrayRef(All).take_front(Ours)) ||
           withholdFutile(Plan, ArrayRef(All).take_front(Ours)) ||
           (Ours < All.size() && sift(Plan, All)) ||
           withholdHalfDone(Plan, All);
  }

private:
  void addProbes(MutableArrayRef<Unit> Units, const SurveyJob &Common) {
    // Each edited file is tried for the architectures that are not built in one
    // unit only, and its own if it has one.
    partition(Units, [&](const Unit &Each) {
      return Edited.contains(realPath(Each.Command.Filename));
    });
    StringSet<> Tried;
    for (const Unit &Each : Units) {
      std::vector<Pass> Passes = {Pass()};
      if (auto Built = isCudaCommand(Each.Command)
                           ? expectedToOptional(
                                 passesOf(Each.Command, Running.Translation))
                           : std::nullopt) {
        std::vector<StringRef> Texts;
        bool IsFirst = false;
        for (const StringRef File :
             Sources.reachOf(Each.Command).Files.keys()) {
          Texts.push_back(Sources.text(File));
          IsFirst |= Edited.contains(File) && Tried.insert(File).second;
        }
        Passes = distinctPasses(std::move(*Built), Texts, IsFirst);
      }
      for (const Pass &Which : Passes) {
        SurveyJob &Job = Probes.emplace_back().Job;
        Job = {Each, Which, Common.Asked, Common.Edited};
        Job.Asked.RunsChecks =
            isCudaCommand(Each.Command) &&
            (&Which == &Passes.front() || Running.Passes == PassChoice::All);
      }
    }
  }

  std::string shorten(StringRef Path) const {
    Path.consume_front(Here);
    return Path.str();
  }

  std::string placeOf(const Mark &Where) const {
    return shorten(Where.File) + ":" +
           utostr(
               StringRef(expectedToOptional(readBytes(Where.File)).value_or(""))
                   .take_front(Where.Offset)
                   .count('\n') +
               1);
  }

  std::string nameOf(const Probe &Of) const {
    const Pass &Which = Of.Job.Which;
    return shorten(Of.Job.Of.Command.Filename) +
           (Which.Which == Pass::HighestDevice
                ? ""
                : " for " + cudatidy::nameOf(Which));
  }

  /// A unit that could not be surveyed vouches for no fix that it may depend
  /// on.
  bool withholdUnparsed(ArrayRef<ChosenFix> Fixes) {
    bool Any = false;
    for (const Probe &Each : Probes) {
      if (!Each.Files.empty())
        continue;
      const auto IsConcerned = [&](const ChosenFix &Fix) {
        return any_of(
            Sources.reachOf(Each.Job.Of.Command).Files.keys(),
            [&](StringRef File) {
              return any_of(Fix.Said->Fix,
                            [&](const Edit &E) { return E.File == File; }) ||
                     any_of(Fix.Said->Edited, [&](const EditedFunction &F) {
                       return F.InParameters &&
                              mayDeclare(Sources.text(File), F.Name);
                     });
            });
      };
      for (const ChosenFix &Fix : make_filter_range(Fixes, IsConcerned)) {
        Fix.withhold("cannot parse " + nameOf(Each) + ": " +
                     Each.Before.Failure + Each.Before.Made.ParseError);
        Any = true;
      }
    }
    return Any;
  }

  static SurveyJob jobFor(const Probe &Of, ArrayRef<FileChange> Changes) {
    SurveyJob Job = Of.Job;
    copy_if(
        Changes, std::back_inserter(Job.Asked.Changes),
        [&](const FileChange &Each) { return Of.Files.contains(Each.Path); });
    return Job;
  }

  /// What each probe finds with the changes. No survey is taken twice.
  std::vector<const Analysed *> surveysWith(ArrayRef<FileChange> Changes,
                                            MutableArrayRef<Probe> Some) {
    std::vector<const Analysed *> Found;
    std::vector<Analysed *> Missing;
    std::vector<SurveyJob> Jobs;
    for (Probe &Each : Some) {
      SurveyJob Job = jobFor(Each, Changes);
      if (Job.Asked.Changes.empty()) {
        Found.push_back(&Each.Before);
        continue;
      }
      const auto [It, IsNew] = Each.After.try_emplace(Job.Asked.digest());
      Found.push_back(&It->second);
      if (IsNew) {
        Missing.push_back(&It->second);
        Jobs.push_back(std::move(Job));
      }
    }
    for (auto [Into, Made] : zip(Missing, surveyUnits(Jobs, Running)))
      *Into = std::move(Made);
    return Found;
  }

  /// The first use whose meaning differs, or null. A fix may remove a use.
  static const Mark *changedBinding(const Survey &Before, const Survey &After,
                                    ArrayRef<FileChange> Changes) {
    for (const Mark &Each : After.Bindings)
      if (!binary_search(Before.Bindings, Each))
        return &Each;
    for (const Mark &Each : Before.Bindings)
      if (!binary_search(After.Bindings, Each) &&
          none_of(Changes, [&](const FileChange &Change) {
            return Change.Path == Each.File &&
                   !OffsetMap(Change).keeps(Each.Offset);
          }))
        return &Each;
    return nullptr;
  }

  static const Mark *addedFinding(const Survey &Before, const Survey &After) {
    const auto Added = find_if(After.Findings, [&](const Mark &Each) {
      return !binary_search(Before.Findings, Each);
    });
    return Added == After.Findings.end() ? nullptr : &*Added;
  }

  /// Withholds the fixes whose findings are still there with all of them made.
  bool withholdFutile(const FixPlan &Plan, ArrayRef<ChosenFix> Fixes) {
    const std::vector<const Analysed *> After =
        surveysWith(Plan.changesOf(Fixes), Probes);
    bool Any = false;
    for (const ChosenFix &Fix : Fixes) {
      const Location &Where = Fix.Of->Warning.Where;
      const Mark Own{Where.File, Where.Offset, Fix.Of->Check};
      if (none_of(After, [&](const Analysed *Each) {
            return binary_search(Each->Made.Seen.Findings, Own);
          }))
        continue;
      Fix.withhold("the finding would remain");
      Any = true;
    }
    return Any;
  }

  /// Why some fixes fail in a probe, or empty.
  std::string objection(Probe &In, const FixPlan &Plan,
                        ArrayRef<ChosenFix> Fixes) {
    const std::vector<FileChange> Changes = Plan.changesOf(Fixes);
    const Analysed &After = *surveysWith(Changes, In).front();
    if (&After == &In.Before)
      return "";
    if (After.Made.ProjectFiles.empty())
      return "cannot parse " + nameOf(In) + " with it: " + After.Failure +
             After.Made.ParseError;
    const Survey &Old = In.Before.Made.Seen, &New = After.Made.Seen;
    // An error's text may name a type that has changed.
    std::multiset<std::pair<StringRef, unsigned>> Known;
    for (const Mark &Each : Old.Errors)
      Known.emplace(Each.File, Each.Offset);
    for (const Mark &Each : New.Errors)
      if (!Known.extract({Each.File, Each.Offset}))
        return nameOf(In) + " would not compile (" + placeOf(Each) + ": " +
               Each.Text + ")";
    if (const Mark *Use = all_of(Fixes, std::mem_fn(&ChosenFix::isOurs))
                              ? changedBinding(Old, New, Changes)
                              : nullptr)
      return "in " + nameOf(In) + ", '" + Use->Text + "' at " + placeOf(*Use) +
             " would mean another declaration";
    if (const Mark *Added = all_of(Fixes, std::mem_fn(&ChosenFix::isOurs))
                                ? addedFinding(Old, New)
                                : nullptr)
      return "it would add a finding of " + Added->Text + " at " +
             placeOf(*Added);
    return "";
  }

  /// Wherever the fixes fail, finds by bisection the first that does not hold
  /// together with those before it, and withholds that one.
  bool sift(const FixPlan &Plan, ArrayRef<ChosenFix> Fixes) {
    surveysWith(Plan.changesOf(Fixes), Probes); // All at once, on every core.
    std::vector<ChosenFix> Withheld;
    for (Probe &Each : Probes) {
      const auto Reads = [&](const ChosenFix &Fix) { return Each.reads(Fix); };
      // What they do to this one is best seen in the next try, on every core.
      if (any_of(Withheld, [&](const ChosenFix &Fix) {
            return any_of(Fix.Said->Edited, [&](const EditedFunction &F) {
              return Each.Files.contains(F.File);
            });
          }))
        continue;
      std::vector<ChosenFix> Suspects;
      copy_if(Fixes, std::back_inserter(Suspects), Reads);
      for (size_t Good = 0; !objection(Each, Plan, Suspects).empty();) {
        size_t Bad = Suspects.size();
        const auto Try = [&](size_t Count) {
          return objection(Each, Plan, ArrayRef(Suspects).take_front(Count));
        };
        while (Bad - Good > 1) {
          const size_t Middle = (Good + Bad) / 2;
          (Try(Middle).empty() ? Good : Bad) = Middle;
        }
        Suspects[Good].withhold(Try(Bad));
        Withheld.push_back(Suspects[Good]);
        Suspects.erase(
            std::next(Suspects.begin(), static_cast<ptrdiff_t>(Good)));
      }
    }
    return !Withheld.empty();
  }

  bool withholdHalfDone(const FixPlan &Plan, ArrayRef<ChosenFix> Fixes) {
    std::vector<SurveyPair> Pairs;
    for (const auto [Each, After] :
         zip(Probes, surveysWith(Plan.changesOf(Fixes), Probes)))
      Pairs.push_back(
          {Each.Job.Of.Command.Filename, &Each.Before.Made, &After->Made.Seen});
    bool Any = false;
    for (const SignatureFault &Fault : findSignatureFaults(Pairs)) {
      const auto IsInside = [&](const Edit &Each) {
        return Each.File == Fault.Changed.At.File &&
               Fault.Changed.At.Offset < Each.Offset &&
               Each.Offset <= Fault.Changed.End;
      };
      for (const ChosenFix &Fix : Fixes)
        if (any_of(Fix.Said->Fix, IsInside)) {
          Fix.withhold(placeOf(Fault.Obstacle) + " " + Fault.Reason.str());
          Any = true;
        }
    }
    return Any;
  }

  Project &Sources;
  const RunOptions &Running;
  std::string Here;
  StringSet<> Edited;
  std::vector<Probe> Probes;
};

} // namespace

Expected<FixPlan> proveFixes(MutableArrayRef<Finding> Findings,
                             ArrayRef<Analysed> Passes, Project &Sources,
                             const RunOptions &Running, FixOptions Options) {
  FixPlan Plan = planFixes(Findings, Passes, Options);
  if (Plan.Fixes.empty())
    return Plan;
  // A withheld fix makes room for one that it overlapped.
  std::vector<const Message *> Candidates;
  for (const Finding &Each : Findings) {
    Candidates.push_back(&Each.Warning);
    if (Options.FromNotes)
      append_range(Candidates, make_pointer_range(Each.Notes));
  }
  erase_if(Candidates, [](const Message *Said) { return Said->Fix.empty(); });
  Prover Judge(Sources, Running);
  if (Error Failed = Judge.start(Candidates, Passes))
    return Failed;
  while (!Plan.Fixes.empty() && Judge.refute(Plan))
    Plan = planFixes(Findings, Passes, Options);
  return Plan;
}

} // namespace cudatidy
