#include "apply/Fixes.h"
#include "compile/Files.h"
#include "support/Errors.h"
#include "clang/Format/Format.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <set>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace cudatidy {
namespace {

bool collide(const Edit &A, const Edit &B) {
  return !(A == B) &&
         (A.Offset == B.Offset ||
          (A.Offset < B.Offset + B.Length && B.Offset < A.Offset + A.Length));
}

bool isWritable(StringRef Path) {
  // For root, only the mode tells.
  const auto Mode = fs::getPermissions(Path);
  return Mode && (*Mode & fs::all_write) != fs::no_perms && fs::can_write(Path);
}

std::string changedMessage(StringRef Path) {
  return ("'" + Path + "' changed after it was read; run cuda-tidy again")
      .str();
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

  void add(const Finding &Found) {
    const ArrayRef<Edit> Fix = fixOf(Found, Options.FromNotes);
    if (Fix.empty() ||
        !all_of(Fix, [&](const Edit &Each) { return fits(Each); }))
      return;
    for (const Edit &Each : Fix) {
      Target &Into = Targets[Each.File];
      Into.Edits.insert(Each);
      Into.NeedsCleanUp |= !StringRef(Found.Check).starts_with("cuda-");
    }
    ++Plan.Fixed;
  }

  FixPlan take() {
    for (auto &[Path, Each] : Targets) {
      if (Each.Edits.empty())
        continue;
      FileChange Change{
          Path, Each.Text, {Each.Edits.begin(), Each.Edits.end()}};
      if (Each.NeedsCleanUp)
        cleanUp(Change);
      for (Edit &Next : Change.Edits)
        matchLineEnds(Next, Change.Before);
      Plan.Changes.push_back(std::move(Change));
    }
    return std::move(Plan);
  }

private:
  struct Target {
    std::string Text;
    std::set<Edit> Edits;
    bool IsUsable = false;
    bool NeedsCleanUp = false;
  };

  Error open(const std::string &Path, Target &Into) {
    if (Error Failed = readBytes(Path).moveInto(Into.Text))
      return Failed;
    if (Hashes[Path] != std::set{hashBytes(Into.Text)})
      return failure(changedMessage(Path));
    if (Options.WillWrite && !isWritable(Path))
      return failure("'" + Path + "' is read-only; make it writable");
    Into.IsUsable = true;
    return Error::success();
  }

  bool fits(const Edit &Change) {
    const auto [It, IsNew] = Targets.try_emplace(Change.File);
    Target &Into = It->second;
    if (IsNew)
      if (Error Failed = open(Change.File, Into))
        Plan.Refused.push_back({Change.File, toString(std::move(Failed))});
    const auto Next = Into.Edits.lower_bound(Change);
    return Into.IsUsable &&
           size_t{Change.Offset} + Change.Length <= Into.Text.size() &&
           (Next == Into.Edits.end() || !collide(*Next, Change)) &&
           (Next == Into.Edits.begin() || !collide(*std::prev(Next), Change));
  }

  FixOptions Options;
  StringMap<std::set<uint64_t>> Hashes;
  std::map<std::string, Target> Targets;
  FixPlan Plan;
};

/// Writes Text beside Path, with its owner and mode, and names it in Drafts.
Error writeDraft(const std::string &Path, StringRef Text,
                 std::vector<std::string> &Drafts) {
  const auto Unwritable = [&](std::error_code Cause) {
    return failure("cannot write '" + Path + "': " + Cause.message());
  };
  fs::file_status Status;
  int Descriptor = -1;
  SmallString<256> Draft;
  if (const std::error_code Failed = fs::status(Path, Status))
    return Unwritable(Failed);
  for (unsigned Attempt = 0; Descriptor < 0; ++Attempt) {
    Draft = Path + ".cuda-tidy-" + utostr(getpid() + Attempt);
    const std::error_code Failed =
        fs::openFileForWrite(Draft, Descriptor, fs::CD_CreateNew, fs::OF_None,
                             fs::owner_read | fs::owner_write);
    if (Failed && Failed != std::errc::file_exists)
      return Unwritable(Failed);
  }
  Drafts.emplace_back(Draft);
  // Only root can give a file away.
  std::ignore =
      fs::changeFileOwnership(Descriptor, Status.getUser(), Status.getGroup());
  std::error_code Failed = fs::setPermissions(Descriptor, Status.permissions());
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  OS << Text;
  if (!Failed && fsync(Descriptor) != 0)
    Failed = errnoAsErrorCode();
  OS.close();
  if (OS.has_error())
    Failed = OS.error();
  OS.clear_error();
  return Failed ? Unwritable(Failed) : Error::success();
}

Error replaceAll(ArrayRef<FileChange> Changes, bool Undo,
                 std::vector<std::string> &Drafts) {
  for (const FileChange &Each : Changes)
    if (Error Failed =
            writeDraft(Each.Path, Undo ? Each.Before : Each.after(), Drafts))
      return Failed;
  for (const FileChange &Each : Changes)
    if (expectedToOptional(readBytes(Each.Path)) !=
        (Undo ? Each.after() : Each.Before))
      return failure(changedMessage(Each.Path));
  for (const auto &[Index, Each] : enumerate(Changes))
    if (const std::error_code Failed = fs::rename(Drafts[Index], Each.Path))
      return joinErrors(
          failure("cannot replace '" + Each.Path + "': " + Failed.message()),
          Undo ? Error::success()
               : writeChanges(Changes.take_front(Index), /*Undo=*/true));
  return Error::success();
}

} // namespace

std::string FileChange::after() const {
  std::string Text;
  size_t Copied = 0;
  for (const Edit &Each : Edits) {
    Text.append(Before, Copied, Each.Offset - Copied).append(Each.Text);
    Copied = Each.Offset + Each.Length;
  }
  return Text.append(Before, Copied);
}

ArrayRef<Edit> fixOf(const Finding &Found, bool FromNotes) {
  if (!Found.Warning.Fix.empty() || !FromNotes)
    return Found.Warning.Fix;
  const auto HasFix = [](const Message &Note) { return !Note.Fix.empty(); };
  const auto First = find_if(Found.Notes, HasFix);
  return First == Found.Notes.end() ? Found.Warning.Fix : First->Fix;
}

FixPlan planFixes(ArrayRef<Finding> Findings, ArrayRef<Analysed> Passes,
                  FixOptions Options) {
  Planner Plan(Passes, Options);
  for (const Finding &Each : Findings)
    Plan.add(Each);
  return Plan.take();
}

Error writeChanges(ArrayRef<FileChange> Changes, bool Undo) {
  // Ctrl-C waits until the files are in step and the drafts are gone.
  sigset_t All;
  sigset_t Previous;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Previous);
  std::vector<std::string> Drafts;
  Error Failed = replaceAll(Changes, Undo, Drafts);
  for (const std::string &Draft : Drafts)
    std::ignore = fs::remove(Draft);
  sigprocmask(SIG_SETMASK, &Previous, nullptr);
  return Failed;
}

} // namespace cudatidy
