#include "apply/Fixes.h"
#include "apply/Writing.h"
#include "compile/Files.h"
#include "support/Errors.h"
#include "clang/Format/Format.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include <set>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace cudatidy {
namespace {

bool collide(const Edit &A, const Edit &B) {
  return !(A == B) &&
         (A.Offset == B.Offset ||
          (A.Offset < B.Offset + B.Length && B.Offset < A.Offset + A.Length));
}

/// Ends the lines of an edit as the line that it starts in is ended.
void matchLineEnds(Edit &Change, StringRef Text) {
  const size_t End = std::min(Text.find('\n', Change.Offset), Text.rfind('\n'));
  if (End == StringRef::npos || !Text.take_front(End).ends_with("\r"))
    return;
  std::string Matched;
  for (const char C : Change.Text) {
    const bool FollowsReturn =
        Matched.empty() ? Text.take_front(Change.Offset).ends_with("\r")
                        : Matched.back() == '\r';
    if (C == '\n' && !FollowsReturn)
      Matched += '\r';
    Matched += C;
  }
  Change.Text = std::move(Matched);
}

/// clang-tidy's own fixes count on this to remove stray commas and colons.
void cleanUp(FileChange &Change) {
  clang::tooling::Replacements All;
  for (const Edit &Each : Change.Edits)
    if (errorToBool(All.add({Each.File, Each.Offset, Each.Length, Each.Text})))
      return;
  const auto Cleaned =
      expectedToOptional(clang::format::cleanupAroundReplacements(
          Change.Before, All, clang::format::getNoStyle()));
  if (!Cleaned)
    return;
  Change.Edits.clear();
  for (const clang::tooling::Replacement &Each : *Cleaned)
    Change.Edits.push_back({Change.Path, Each.getOffset(), Each.getLength(),
                            Each.getReplacementText().str()});
}

class Planner {
public:
  Planner(ArrayRef<Analysed> Passes, FixOptions Options) : Options(Options) {
    for (const Analysed &Pass : Passes)
      for (const ProjectFile &File : Pass.Made.ProjectFiles)
        Hashes[File.Path].insert(File.Hash);
  }

  void add(ChosenFix Next) {
    if (!all_of(Next.Said->Fix, [&](const Edit &Each) { return fits(Each); }))
      return;
    for (const Edit &Each : Next.Said->Fix)
      Taken[Each.File].insert(Each);
    Plan.Fixes.push_back(Next);
  }

  FixPlan take() { return std::move(Plan); }

private:
  /// A source in a Python file is not on disk.
  Error open(const std::string &Path) {
    Expected<std::string> Text = readBytes(Path);
    if (!Text)
      return Text.takeError();
    if (Hashes[Path] != std::set{hashBytes(*Text)})
      return changedSinceRead(Path);
    if (Options.WillWrite && fs::exists(Path) && !isWritable(Path))
      return failure("'" + Path + "' is read-only; make it writable");
    Plan.Texts[Path] = std::move(*Text);
    return Error::success();
  }

  bool fits(const Edit &Change) {
    const auto [It, IsNew] = Taken.try_emplace(Change.File);
    if (IsNew)
      if (Error Failed = open(Change.File))
        Plan.Refused.push_back({Change.File, toString(std::move(Failed))});
    const std::set<Edit> &Edits = It->second;
    const auto Text = Plan.Texts.find(Change.File);
    const auto Next = Edits.lower_bound(Change);
    return Text != Plan.Texts.end() &&
           size_t{Change.Offset} + Change.Length <= Text->second.size() &&
           (Next == Edits.end() || !collide(*Next, Change)) &&
           (Next == Edits.begin() || !collide(*std::prev(Next), Change));
  }

  FixOptions Options;
  StringMap<std::set<uint64_t>> Hashes;
  StringMap<std::set<Edit>> Taken;
  FixPlan Plan;
};

} // namespace

void ChosenFix::withhold(std::string Reason) const {
  Said->Fix.clear();
  Said->Withheld = std::move(Reason);
}

std::vector<FileChange> FixPlan::changesOf(ArrayRef<ChosenFix> Some) const {
  std::map<std::string, std::set<Edit>> ByFile;
  StringSet<> NeedsCleanUp;
  for (const ChosenFix &Each : Some)
    for (const Edit &Change : Each.Said->Fix) {
      ByFile[Change.File].insert(Change);
      if (!Each.isOurs())
        NeedsCleanUp.insert(Change.File);
    }
  std::vector<FileChange> Changes;
  for (const auto &[Path, Edits] : ByFile) {
    FileChange Change{Path, Texts.lookup(Path), {Edits.begin(), Edits.end()}};
    if (NeedsCleanUp.contains(Path))
      cleanUp(Change);
    for (Edit &Next : Change.Edits)
      matchLineEnds(Next, Change.Before);
    Changes.push_back(std::move(Change));
  }
  return Changes;
}

Message *fixOf(Finding &Found, bool FromNotes) {
  if (!Found.Warning.Fix.empty())
    return &Found.Warning;
  const auto First = find_if(
      Found.Notes, [](const Message &Note) { return !Note.Fix.empty(); });
  return FromNotes && First != Found.Notes.end() ? &*First : nullptr;
}

bool isWritable(StringRef Path) {
  // For root, only the mode tells.
  const auto Mode = fs::getPermissions(Path);
  return Mode && (*Mode & fs::all_write) != fs::no_perms && fs::can_write(Path);
}

FixPlan planFixes(MutableArrayRef<Finding> Findings, ArrayRef<Analysed> Passes,
                  FixOptions Options) {
  Planner Plan(Passes, Options);
  for (const bool OnWarning : {true, false})
    for (Finding &Each : Findings)
      if (Message *Said = fixOf(Each, Options.FromNotes);
          Said && (Said == &Each.Warning) == OnWarning)
        Plan.add({&Each, Said});
  return Plan.take();
}

} // namespace cudatidy
