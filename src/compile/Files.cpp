#include "compile/Files.h"
#include "support/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace cudatidy {

std::string joinPath(StringRef Folder, StringRef Relative) {
  SmallString<256> Joined(Folder);
  path::append(Joined, Relative);
  return std::string(Joined);
}

std::string absolutePath(StringRef Path, StringRef Base) {
  SmallString<256> Result(path::is_absolute(Path) ? Path.str()
                                                  : joinPath(Base, Path));
  if (fs::make_absolute(Result))
    return std::string(Result);
  SmallString<256> Real;
  if (is_contained(make_range(path::begin(Result), path::end(Result)), "..") &&
      !fs::real_path(Result, Real))
    return std::string(Real);
  path::remove_dots(Result, /*remove_dot_dot=*/true);
  return std::string(Result);
}

std::string realPath(StringRef Path, StringRef Base) {
  std::string Absolute = absolutePath(Path, Base);
  SmallString<256> Real;
  if (!fs::real_path(Absolute, Real))
    return std::string(Real);
  const StringRef Parent = path::parent_path(Absolute);
  if (Parent.empty() || fs::real_path(Parent, Real))
    return Absolute;
  return joinPath(Real, path::filename(Absolute));
}

std::string uriOf(StringRef Path) {
  std::string Uri = Path.starts_with("/") ? "file://" : "";
  for (const char C : Path)
    Uri += isAlnum(C) || StringRef("/-._~").contains(C)
               ? std::string{C}
               : "%" + toHex(StringRef(&C, 1));
  return Uri;
}

std::string pathInUri(StringRef Uri) {
  Uri.consume_front("file://");
  std::string Path;
  while (!Uri.empty()) {
    const bool IsEscape = Uri.size() >= 3 && Uri[0] == '%' &&
                          all_of(Uri.substr(1, 2), isHexDigit);
    Path += IsEscape ? fromHex(Uri.substr(1, 2)) : Uri.take_front().str();
    Uri = Uri.drop_front(IsEscape ? 3 : 1);
  }
  return Path;
}

bool isUnder(StringRef Path, StringRef Folder) {
  return !Folder.empty() && Path.consume_front(Folder.rtrim('/')) &&
         (Path.empty() || Path.front() == '/');
}

int kinship(StringRef A, StringRef B) {
  const auto Shared = static_cast<size_t>(
      std::mismatch(A.begin(), A.end(), B.begin(), B.end()).first - A.begin());
  const auto Slashes = [](StringRef Text) {
    return static_cast<int>(Text.count('/'));
  };
  // Shared folders count most, then the name, then the folders in between.
  return (1000 * Slashes(A.take_front(Shared))) +
         (path::stem(A) == path::stem(B) ? 100 : 0) -
         Slashes(A.drop_front(Shared)) - Slashes(B.drop_front(Shared));
}

std::vector<std::string> listFolder(StringRef Folder, StringRef Prefix) {
  std::vector<std::string> Paths;
  std::error_code Failed;
  for (fs::directory_iterator It(Folder, Failed), End; !Failed && It != End;
       It.increment(Failed))
    if (path::filename(It->path()).starts_with(Prefix))
      Paths.push_back(It->path());
  sort(Paths);
  return Paths;
}

static IntrusiveRefCntPtr<vfs::FileSystem> &currentFiles() {
  static IntrusiveRefCntPtr<vfs::FileSystem> Files = vfs::getRealFileSystem();
  return Files;
}

void substituteFile(StringRef Path, StringRef Text) {
  // A layer cannot change a file, so a new text needs a new layer.
  static IntrusiveRefCntPtr<vfs::InMemoryFileSystem> Top;
  for (const std::string &Name : {absolutePath(Path), realPath(Path)})
    if (!Top || !Top->addFile(Name, 0, MemoryBuffer::getMemBufferCopy(Text))) {
      Top = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
      Top->addFile(Name, 0, MemoryBuffer::getMemBufferCopy(Text));
      const auto Both =
          makeIntrusiveRefCnt<vfs::OverlayFileSystem>(currentFiles());
      Both->pushOverlay(Top);
      currentFiles() = Both;
    }
}

IntrusiveRefCntPtr<vfs::FileSystem> sourceFiles() { return currentFiles(); }

Expected<std::string> readBytes(StringRef Path) {
  if (const auto Status = sourceFiles()->status(Path);
      Status && !Status->isRegularFile())
    return failure("cannot read '" + Path + "': it is not a regular file");
  auto Buffer = sourceFiles()->getBufferForFile(Path, /*FileSize=*/-1,
                                                /*RequiresNullTerminator=*/true,
                                                /*IsVolatile=*/true);
  if (!Buffer)
    return failure("cannot read '" + Path +
                   "': " + Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Expected<std::string> readText(StringRef Path) {
  Expected<std::string> Bytes = readBytes(Path);
  if (!Bytes)
    return Bytes;
  StringRef Text = *Bytes;
  const bool HasWideAscii =
      Text.size() >= 4 && (Text[0] == 0) == (Text[2] == 0) &&
      (Text[1] == 0) == (Text[3] == 0) && (Text[0] == 0) != (Text[1] == 0);
  if (Text.starts_with("\xFF\xFE") || Text.starts_with("\xFE\xFF") ||
      HasWideAscii)
    return failure("'" + Path + "' is in UTF-16 or UTF-32; save it as UTF-8");
  // Compilers pass over a stray zero byte, and so do we.
  if (Text.take_front(1024).count('\0') > 1)
    return failure("'" + Path + "' is a binary file; name a text file instead");
  Text.consume_front("\xEF\xBB\xBF");
  return Text.str();
}

static std::error_code writeAll(raw_fd_ostream &OS, StringRef Text) {
  OS << Text;
  OS.flush();
  const std::error_code Failed = OS.error();
  OS.clear_error(); // Or its destructor would end the program.
  return Failed;
}

static Error replaceFile(StringRef Path, StringRef Text) {
  const std::string Target = realPath(Path);
  fs::file_status Old;
  const bool Exists = !fs::status(Target, Old);
  if (Path == "-" || (Exists && !fs::is_regular_file(Old))) {
    std::error_code Failed;
    raw_fd_ostream OS(Path, Failed);
    return errorCodeToError(Failed ? Failed : writeAll(OS, Text));
  }
  Expected<fs::TempFile> Temporary =
      fs::TempFile::create(Target + ".%%%%%%.tmp");
  if (!Temporary)
    return Temporary.takeError();
  raw_fd_ostream OS(Temporary->FD, /*shouldClose=*/false);
  std::error_code Failed = writeAll(OS, Text);
  if (!Failed && Exists)
    Failed = fs::setPermissions(Temporary->FD, Old.permissions());
  if (Failed)
    return joinErrors(errorCodeToError(Failed), Temporary->discard());
  return Temporary->keep(Target);
}

Error writeFile(StringRef Path, StringRef Text) {
  if (Error Failed = replaceFile(Path, Text))
    return failure("cannot write '" + Path +
                   "': " + toString(std::move(Failed)));
  return Error::success();
}

std::string findAbove(StringRef Folder, StringRef Name) {
  for (; !Folder.empty(); Folder = path::parent_path(Folder)) {
    std::string File = joinPath(Folder, Name);
    if (fs::file_status Status; !fs::status(File, Status) &&
                                fs::is_regular_file(Status) &&
                                Status.getSize() != 0)
      return File;
  }
  return "";
}

} // namespace cudatidy
