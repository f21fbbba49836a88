#include "apply/Writing.h"
#include "compile/Files.h"
#include "parse/Inputs.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <set>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace cudatidy {
namespace {

/// The files of a round, each with the hash of its old text.
using Round = std::vector<std::pair<std::string, uint64_t>>;

std::string draftOf(StringRef Path) { return Path.str() + ".cuda-tidy-new"; }

std::set<std::string> foldersOf(const Round &Files) {
  std::set<std::string> Folders;
  for (const auto &[Path, Hash] : Files)
    Folders.emplace(sys::path::parent_path(Path));
  return Folders;
}

/// Keeps other runs from writing in the folders, as far as their file system
/// has locks. Taking them in order rules out a deadlock.
class FolderLocks {
public:
  explicit FolderLocks(const std::set<std::string> &Folders) {
    // The rest are for the drafts.
    const size_t Allowed = static_cast<size_t>(sysconf(_SC_OPEN_MAX)) / 2;
    for (const std::string &Folder : Folders)
      if (const int Opened = Held.size() < Allowed
                                 ? open(Folder.c_str(), O_RDONLY | O_CLOEXEC)
                                 : -1;
          Opened >= 0) {
        sys::RetryAfterSignal(-1, flock, Opened, LOCK_EX);
        Held.push_back(Opened);
      }
  }
  ~FolderLocks() { for_each(Held, close); }
  FolderLocks(const FolderLocks &) = delete;
  FolderLocks &operator=(const FolderLocks &) = delete;

  /// Makes what has been created and renamed in them outlast a power cut.
  void flush() const { for_each(Held, fsync); }

private:
  std::vector<int> Held;
};

/// Writes a new file to the disk, with the owner and the mode of Model.
Error create(const std::string &Path, StringRef Text,
             const std::string &Model) {
  fs::file_status Status;
  int Descriptor = -1;
  std::ignore =
      fs::remove(Path); // What a run left that ended before its journal.
  std::error_code Failed = fs::status(Model, Status);
  if (!Failed)
    Failed =
        fs::openFileForWrite(Path, Descriptor, fs::CD_CreateNew, fs::OF_None,
                             fs::owner_read | fs::owner_write);
  if (!Failed) {
    // Only root can give a file away.
    std::ignore = fs::changeFileOwnership(Descriptor, Status.getUser(),
                                          Status.getGroup());
    Failed = fs::setPermissions(Descriptor, Status.permissions());
    raw_fd_ostream OS(Descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
    OS << Text;
    if (!Failed && fsync(Descriptor) != 0)
      Failed = errnoAsErrorCode();
    OS.close();
    if (OS.has_error())
      Failed = OS.error();
    OS.clear_error();
  }
  return Failed ? failure("cannot write '" + Model + "': " + Failed.message())
                : Error::success();
}

/// Each entry is a hash, a blank, a path and a zero byte. The paths are
/// relative, so that a copy of the checkout never leads back to the original.
std::string journalOf(const Round &Files, const std::string &Folder) {
  std::string Text;
  for (const auto &[Path, Hash] : Files)
    Text += utohexstr(Hash) + ' ' +
            std::filesystem::path(Path).lexically_relative(Folder).string() +
            '\0';
  return Text + "end";
}

/// Empty if it is not whole, which means that no file has been replaced yet.
Round readJournal(StringRef Folder) {
  const std::string Bytes =
      expectedToOptional(readBytes(joinPath(Folder, JournalName))).value_or("");
  StringRef Text = Bytes;
  Round Files;
  if (Text.consume_back(StringRef("\0end", 4)))
    for (const StringRef Entry : split(Text, '\0')) {
      const auto [Digits, Path] = Entry.split(' ');
      if (uint64_t Hash = 0; to_integer(Digits, Hash, 16))
        Files.emplace_back(realPath(Path, Folder), Hash);
    }
  return Files;
}

/// The journals go first: while one is left, a missing draft means a replaced
/// file.
void cleanUp(const Round &Files) {
  for (const std::string &Folder : foldersOf(Files))
    std::ignore = fs::remove(joinPath(Folder, JournalName));
  for (const auto &[Path, Hash] : Files)
    std::ignore = fs::remove(draftOf(Path));
}

Error replace(const std::string &Path) {
  if (const std::error_code Failed = fs::rename(draftOf(Path), Path))
    return failure("cannot replace '" + Path + "': " + Failed.message());
  return Error::success();
}

Error prepare(ArrayRef<FileChange> Changes, const Round &Files) {
  for (const FileChange &Each : Changes)
    if (Error Failed = create(draftOf(Each.Path), Each.after(), Each.Path))
      return Failed;
  for (const auto &[Path, Hash] : Files)
    if (hashFile(Path) != Hash)
      return changedSinceRead(Path);
  std::set<std::string> Done;
  for (const auto &[Path, Hash] : Files)
    if (const std::string Folder(sys::path::parent_path(Path));
        Done.insert(Folder).second)
      if (Error Failed = create(joinPath(Folder, JournalName),
                                journalOf(Files, Folder), Path))
        return Failed;
  return Error::success();
}

Error writeRound(ArrayRef<FileChange> Changes) {
  Round Files;
  for (const FileChange &Each : Changes)
    Files.emplace_back(Each.Path, hashBytes(Each.Before));
  const FolderLocks Locks(foldersOf(Files));
  for (const std::string &Folder : foldersOf(Files))
    if (!readJournal(Folder).empty())
      return failure("an earlier --fix was cut off in '" + Folder +
                     "'; run cuda-tidy --fix again");
  Error Failed = prepare(Changes, Files);
  Locks.flush();
  for (size_t I = 0; !Failed && I < Changes.size(); ++I) {
    Failed = replace(Changes[I].Path);
    if (Failed)
      for (const FileChange &Each : Changes.take_front(I))
        Failed =
            joinErrors(std::move(Failed), writeFile(Each.Path, Each.Before));
  }
  Locks.flush();
  cleanUp(Files);
  return Failed;
}

} // namespace

Error changedSinceRead(StringRef Path) {
  return failure("'" + Path +
                 "' changed after it was read; run cuda-tidy again");
}

Error writeChanges(ArrayRef<FileChange> Changes) {
  // Ctrl-C waits until the files are in step and the drafts are gone.
  sigset_t All;
  sigset_t Previous;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Previous);
  std::array<int, 2> Pipe{-1, -1};
  const pid_t Writer = pipe(Pipe.data()) == 0 ? fork() : -1;
  if (Writer == 0) {
    setsid();
    const std::string Said = toString(writeRound(Changes));
    _exit(write(Pipe[1], Said.data(), Said.size()) == 0 ? 0 : 1);
  }
  std::string Cause =
      Writer < 0 ? "cannot start to write: " + sys::StrError() : "";
  close(Pipe[1]);
  if (Writer > 0) {
    SmallString<256> Said;
    consumeError(fs::readNativeFileToEOF(Pipe[0], Said));
    int Status = 0;
    waitpid(Writer, &Status, 0);
    Cause = Said.empty() && Status != 0
                ? "the writing was cut off; run cuda-tidy --fix again"
                : Said.str();
  }
  close(Pipe[0]);
  sigprocmask(SIG_SETMASK, &Previous, nullptr);
  return Cause.empty() ? Error::success() : failure(Cause);
}

bool hasUnfinishedRound(StringRef Folder) {
  const std::string Journal = joinPath(Folder, JournalName);
  if (!fs::exists(Journal))
    return false;
  const FolderLocks Lock({Folder.str()});
  return fs::exists(Journal);
}

Error finishRound(StringRef Folder) {
  const Round Files = readJournal(Folder);
  const FolderLocks Locks(foldersOf(Files));
  Round Left;
  copy_if(Files, std::back_inserter(Left),
          [](const auto &Each) { return fs::exists(draftOf(Each.first)); });
  for (const auto &[Path, Hash] : Left)
    if (hashFile(Path) != Hash)
      return failure("an earlier --fix was cut off, and '" + Path +
                     "' has changed since; merge '" + draftOf(Path) +
                     "' into it, delete that, and run cuda-tidy --fix again");
  for (const auto &[Path, Hash] : Left)
    if (Error Failed = replace(Path))
      return Failed;
  Locks.flush();
  cleanUp(Files);
  std::ignore = fs::remove(joinPath(Folder, JournalName));
  return Error::success();
}

} // namespace cudatidy
