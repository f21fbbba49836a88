#include "run/Merge.h"
#include "compile/Files.h"
#include "project/Config.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include <map>

using namespace llvm;

namespace cudatidy {
namespace {

bool isShown(const Finding &Found, const Unit &Of, StringRef MainFile) {
  if (Found.Check == ParseErrorCheck)
    return Of.IsSelected || !Of.Headers.empty();
  if (is_contained(Of.Headers, Found.Warning.Where.File))
    return true;
  const auto Passes = [&](const Message &Said) {
    return Said.Where.File == MainFile ||
           Of.Settings->showsHeader(Said.Where.File);
  };
  // As in clang-tidy, a note in the main file is enough.
  return Of.IsSelected && (Passes(Found.Warning) ||
                           any_of(Found.Notes, [&](const Message &Note) {
                             return Note.Where.File == MainFile;
                           }));
}

/// Where the analysed files declare their functions.
class DeclarationIndex {
public:
  explicit DeclarationIndex(ArrayRef<Analysed> Passes) {
    for (const Analysed &Pass : Passes) {
      DenseSet<uint64_t> Defined;
      for (const Declaration &Each : Pass.Made.Declarations)
        if (Each.IsDefinition)
          Defined.insert(Each.Function);
      for (const Declaration &Each : Pass.Made.Declarations) {
        const StringRef File = Pass.Made.ProjectFiles[Each.File].Path;
        const Site &Known =
            Sites[File].try_emplace(Each.End, Site{File, Each}).first->second;
        // A file that defines the function too belongs to another program.
        if (!Defined.contains(Each.Function))
          Imports[Each.Function].insert(&Known);
      }
    }
  }

  /// Whether the fix changes a function's parameters in only some places.
  bool isLeftHalfDone(ArrayRef<Edit> Fix) {
    return any_of(Fix, [&](const Edit &Each) {
      const auto &InFile = Sites[Each.File];
      const auto Edited = InFile.lower_bound(Each.Offset);
      return Edited != InFile.end() && Edited->second.holds(Each) &&
             any_of(Imports[Edited->second.Of.Function],
                    [&](const Site *Other) {
                      return none_of(
                          Fix, [&](const Edit &E) { return Other->holds(E); });
                    });
    });
  }

private:
  struct Site {
    StringRef File;
    Declaration Of;

    bool holds(const Edit &Change) const {
      return Change.File == File && Of.Begin < Change.Offset &&
             Change.Offset <= Of.End;
    }
  };

  /// By file, then by the end of the parameters.
  StringMap<std::map<unsigned, Site>> Sites;
  std::map<uint64_t, DenseSet<const Site *>> Imports;
};

constexpr const char *Disagreement =
    "it does not suit every file and pass that reads this code";

struct Votes {
  Finding Merged;
  const Analysed *LastVoter = nullptr;
  unsigned Count = 0;
  bool IsShown = false;

  void add(const Finding &Other, const Analysed &Voter) {
    if (!LastVoter)
      Merged = Other;
    // If the texts differ only by a condition, keep the unconditional one,
    // which is more severe.
    if (StringRef(Merged.Warning.Text).starts_with(Other.Warning.Text + " (")) {
      Merged.Warning.Text = Other.Warning.Text;
      Merged.Notes = Other.Notes;
      for (Message &Note : Merged.Notes)
        Note.Fix.clear();
    }
    Count += std::exchange(LastVoter, &Voter) == &Voter ? 0 : 1;
    if (Other.Warning.Fix != Merged.Warning.Fix) {
      Merged.Warning.Fix.clear();
      Merged.Warning.Withheld = Disagreement;
    }
    for (Message &Note : Merged.Notes)
      if (none_of(Other.Notes,
                  [&](const Message &Each) { return Each.Fix == Note.Fix; }))
        Note.Fix.clear();
  }
};

struct ByKey {
  bool operator()(const Finding *A, const Finding *B) const {
    return A->key() < B->key();
  }
};

} // namespace

std::vector<Finding> mergeFindings(ArrayRef<Analysed> Passes) {
  std::map<const Finding *, Votes, ByKey> All;
  StringMap<unsigned> Readers;
  for (const Analysed &Pass : Passes) {
    for (const ProjectFile &File : Pass.Made.ProjectFiles)
      ++Readers[File.Path];
    const std::string MainFile = realPath(Pass.Of.Command.Filename);
    for (const Finding &Each : Pass.Made.Findings) {
      Votes &Tally = All[&Each];
      Tally.add(Each, Pass);
      Tally.IsShown |= isShown(Each, Pass.Of, MainFile);
    }
  }

  std::optional<DeclarationIndex> Declarations;
  std::vector<Finding> Findings;
  for (auto &[First, Tally] : All) {
    if (!Tally.IsShown)
      continue;
    const bool IsUnanimous =
        Tally.Count == Readers.lookup(First->Warning.Where.File);
    const auto Review = [&](Message &Said) {
      if (Said.Fix.empty())
        return;
      if (!Declarations)
        Declarations.emplace(Passes);
      const bool IsHalfDone = Declarations->isLeftHalfDone(Said.Fix);
      if (IsUnanimous && !IsHalfDone && all_of(Said.Fix, [&](const Edit &Each) {
            return Readers.contains(Each.File);
          }))
        return;
      Said.Fix.clear();
      Said.Withheld =
          IsHalfDone ? "another file declares the function too" : Disagreement;
    };
    Review(Tally.Merged.Warning);
    for_each(Tally.Merged.Notes, Review);
    Findings.push_back(std::move(Tally.Merged));
  }
  return Findings;
}

Gap gapOfFile(StringRef File, const Twine &Reason) {
  return {{realPath(File), 0, 1, 1, ""}, "", Reason.str()};
}

static bool showsFile(const Unit &Of, StringRef File) {
  return is_contained(Of.Headers, File) ||
         (Of.IsSelected && (Of.Settings->showsHeader(File) ||
                            File == realPath(Of.Command.Filename)));
}

static void addRow(const KernelRow &Other, KernelRow &Into, Origins &From) {
  if (Into.Contract.empty())
    Into.Contract = Other.Contract;
  for (auto [Own, Theirs] : zip(Into.Answers, Other.Answers)) {
    Own.Is = std::max(Own.Is, Theirs.Is);
    Own.IsAsked |= Theirs.IsAsked;
    for (const std::string &Reason : Theirs.Reasons)
      if (!is_contained(Own.Reasons, Reason))
        Own.Reasons.push_back(Reason);
  }
  for (const Location &Each : Other.Launches)
    if (const Location New = From.inPython(Each);
        none_of(Into.Launches, [&](const Location &Old) {
          return Old.File == New.File && Old.Line == New.Line;
        }))
      Into.Launches.push_back(New);
}

std::vector<KernelRow> mergeKernels(ArrayRef<Analysed> Passes, Origins &From) {
  std::map<std::tuple<std::string, unsigned, StringRef>,
           std::pair<KernelRow, bool>>
      All;
  for (const Analysed &Pass : Passes)
    for (const KernelRow &Each : Pass.Made.Kernels) {
      const Location Where = From.inPython(Each.Where);
      const auto [Entry, IsNew] =
          All.try_emplace({Where.File, Where.Offset, Each.Name});
      auto &[Row, IsShown] = Entry->second;
      if (IsNew || Each.HasInstance > Row.HasInstance)
        Row = {Where, Each.Name, {}, {}, Each.HasInstance};
      if (Each.HasInstance == Row.HasInstance)
        addRow(Each, Row, From);
      IsShown |= showsFile(Pass.Of, Each.Where.File);
    }
  std::vector<KernelRow> Rows;
  for (auto &[Row, IsShown] : make_second_range(All))
    if (IsShown)
      Rows.push_back(std::move(Row));
  return Rows;
}

std::set<std::string> absentFunctions(ArrayRef<Analysed> Passes) {
  std::set<std::string> All;
  for (const Analysed &Pass : Passes)
    All.insert(Pass.Made.Absent.begin(), Pass.Made.Absent.end());
  for (const Analysed &Pass : Passes)
    for (const std::string &Function : Pass.Made.Assumed)
      All.erase(Function);
  return All;
}

std::vector<Gap> mergeGaps(ArrayRef<Analysed> Passes) {
  StringMap<unsigned> Readers;
  std::map<decltype(Gap().key()), std::pair<const Gap *, unsigned>> All;
  for (const Analysed &Pass : Passes) {
    for (const ProjectFile &File : Pass.Made.ProjectFiles)
      ++Readers[File.Path];
    for (const Gap &Each : Pass.Made.Gaps) {
      auto &[Shown, Count] = All[Each.key()];
      ++Count;
      if (showsFile(Pass.Of, Each.Where.File))
        Shown = &Each;
    }
  }
  std::vector<Gap> Gaps;
  for (const auto &[Shown, Count] : make_second_range(All))
    if (Shown &&
        (!Shown->LacksInstance || Count >= Readers.lookup(Shown->Where.File)))
      Gaps.push_back(*Shown);
  return Gaps;
}

} // namespace cudatidy
