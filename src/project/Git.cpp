#include "project/Git.h"
#include "compile/Files.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudatidy {
namespace {

/// What git prints, if it succeeds.
Expected<std::string> git(std::vector<StringRef> Args) {
  const auto Program = sys::findProgramByName("git");
  if (!Program)
    return failure("--changed-since needs git; put it on PATH");
  SmallString<128> Output;
  SmallString<128> Errors;
  const bool Failed =
      sys::fs::createTemporaryFile("cuda-tidy", "out", Output) ||
      sys::fs::createTemporaryFile("cuda-tidy", "err", Errors);
  const FileRemover OutputRemover(Output);
  const FileRemover ErrorsRemover(Errors);
  if (Failed)
    return failure(
        "cannot make a temporary file; set TMPDIR to a writable folder");
  Args.insert(Args.begin(), *Program);
  if (sys::ExecuteAndWait(*Program, Args, std::nullopt,
                          {StringRef(), Output.str(), Errors.str()}) == 0)
    return readBytes(Output);
  const std::string Said = expectedToOptional(readBytes(Errors)).value_or("");
  return failure(StringRef(Said).split('\n').first);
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
  for (const std::vector<StringRef> &Query :
       {std::vector<StringRef>{"-C", Root, "diff", "--name-only",
                               "--no-renames", "-z", StringRef(Base).trim(),
                               "--"},
        {"-C", Root, "ls-files", "--others", "--exclude-standard", "-z"}}) {
    Expected<std::string> Names = git(Query);
    if (!Names)
      return Names.takeError();
    for (const StringRef Name : split(*Names, '\0'))
      if (!Name.empty())
        Files.push_back(realPath(Name, Root));
  }
  return Files;
}

} // namespace cudatidy
