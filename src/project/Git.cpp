#include "project/Git.h"
#include "compile/Files.h"
#include "compile/Programs.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudatidy {
namespace {

/// What git prints, if it succeeds.
Expected<std::string> git(std::vector<StringRef> Args) {
  const auto Program = sys::findProgramByName("git");
  if (!Program)
    return failure("--changed-since needs git; put it on PATH");
  Args.insert(Args.begin(), *Program);
  Expected<ProgramRun> Run = runProgram(Args);
  if (!Run)
    return Run.takeError();
  if (Run->Status != 0)
    return failure(StringRef(Run->Errors).split('\n').first);
  return std::move(Run->Output);
}

/// Adds the paths that a git command lists, which are relative to Root.
Error addListed(StringRef Root, std::vector<StringRef> Args,
                std::vector<std::string> &Files) {
  Args.insert(Args.begin(), {"-C", Root});
  Expected<std::string> Names = git(Args);
  if (!Names)
    return Names.takeError();
  for (const StringRef Name : split(*Names, '\0'))
    if (!Name.empty())
      Files.push_back(realPath(Name, Root));
  return Error::success();
}

/// Adds what differs from the commit Base, or without one every file.
Error addChanged(StringRef Root, StringRef Base,
                 std::vector<std::string> &Files) {
  std::vector<std::string> Own;
  if (Error Failed = addListed(
          Root,
          Base.empty()
              ? std::vector<StringRef>{"ls-files", "-z"}
              : std::vector<StringRef>{"diff", "--name-only", "--no-renames",
                                       "--ignore-submodules=none", "-z", Base,
                                       "--"},
          Own))
    return Failed;
  if (Error Failed = addListed(
          Root, {"ls-files", "--others", "--exclude-standard", "-z"}, Own))
    return Failed;
  for (const std::string &Path : Own) {
    Files.push_back(Path);
    // git names a submodule by its folder.
    if (!isUnder(Path, Root) || Path == Root ||
        !sys::fs::exists(joinPath(Path, ".git")))
      continue;
    const std::string Pinned =
        expectedToOptional(
            git({"-C", Root, "rev-parse", "--verify",
                 (Base + ":" + Path.substr(Root.size() + 1)).str()}))
            .value_or("");
    // If it is new, or a shallow clone lacks the old commit, all of it counts.
    const StringRef Old = StringRef(Pinned).trim();
    const bool IsKnown =
        !Base.empty() &&
        !errorToBool(git({"-C", Path, "cat-file", "-e", Old}).takeError());
    if (Error Failed = addChanged(Path, IsKnown ? Old : "", Files))
      return Failed;
  }
  return Error::success();
}

} // namespace

Expected<std::vector<std::string>> filesChangedSince(StringRef Revision) {
  Expected<std::string> Top = git({"rev-parse", "--show-toplevel"});
  if (!Top)
    return failure("--changed-since needs a Git checkout (" +
                   toString(Top.takeError()) + ")");
  const StringRef Root = StringRef(*Top).rtrim('\n');
  const std::optional<std::string> Commit =
      expectedToOptional(git({"rev-parse", "--verify", "--end-of-options",
                              (Revision + "^{commit}").str()}));
  if (!Commit)
    return failure("git knows no revision '" + Revision +
                   "'; in a shallow clone, fetch it first");
  // A shallow clone may lack the merge base, and then more files count.
  const std::string Base =
      expectedToOptional(git({"merge-base", "HEAD", StringRef(*Commit).trim()}))
          .value_or(*Commit);

  std::vector<std::string> Files;
  if (Error Failed = addChanged(realPath(Root), StringRef(Base).trim(), Files))
    return Failed;
  return Files;
}

} // namespace cudatidy
