#include "parse/Inputs.h"
#include "compile/Files.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace cudatidy {
namespace {

class RecordedFile : public vfs::File {
public:
  RecordedFile(std::unique_ptr<vfs::File> Real, std::string Path,
               RecordingFileSystem &Recorder)
      : Real(std::move(Real)), Path(std::move(Path)), Recorder(Recorder) {}

  ErrorOr<vfs::Status> status() override { return Real->status(); }
  ErrorOr<std::string> getName() override { return Real->getName(); }
  std::error_code close() override { return Real->close(); }

  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name,
                                                   int64_t Size,
                                                   bool Terminated,
                                                   bool IsVolatile) override {
    auto Buffer = Real->getBuffer(Name, Size, Terminated, IsVolatile);
    if (Buffer)
      Recorder.record(Path, Input::Read, hashBytes((*Buffer)->getBuffer()));
    return Buffer;
  }

private:
  std::unique_ptr<vfs::File> Real;
  std::string Path;
  RecordingFileSystem &Recorder;
};

} // namespace

RecordingFileSystem::RecordingFileSystem(StringRef Unrecorded)
    : ProxyFileSystem(sourceFiles()), Unrecorded(Unrecorded) {}

ErrorOr<vfs::Status> RecordingFileSystem::status(const Twine &Path) {
  ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
  record(Path, Status ? Input::Exists : Input::Missing);
  return Status;
}

bool RecordingFileSystem::exists(const Twine &Path) {
  return static_cast<bool>(status(Path));
}

ErrorOr<std::unique_ptr<vfs::File>>
RecordingFileSystem::openFileForRead(const Twine &Path) {
  auto File = ProxyFileSystem::openFileForRead(Path);
  // A file that exists but cannot be opened never counts as unchanged.
  record(Path, File ? Input::Exists : Input::Missing);
  if (!File || isUnder(spell(Path), Unrecorded))
    return File;
  return std::make_unique<RecordedFile>(std::move(*File), Path.str(), *this);
}

std::string RecordingFileSystem::spell(const Twine &Path) const {
  SmallString<256> Absolute;
  Path.toVector(Absolute);
  return makeAbsolute(Absolute) ? Path.str() : std::string(Absolute);
}

void RecordingFileSystem::record(const Twine &Path, Input::Answer Kind,
                                 uint64_t Hash) {
  const std::string Absolute = spell(Path);
  if (isUnder(Absolute, Unrecorded))
    return;
  auto &Known = Answers.try_emplace(Absolute, Kind, Hash).first->second;
  if (Known.first == Input::Exists && Kind == Input::Read)
    Known = {Kind, Hash};
}

uint64_t RecordingFileSystem::hashOf(StringRef Path) const {
  return Answers.lookup(spell(Path)).second;
}

std::vector<Input> RecordingFileSystem::inputs() const {
  std::vector<Input> Inputs;
  for (const auto &[Path, Answer] : Answers)
    Inputs.push_back({Path.str(), Answer.first, Answer.second});
  return Inputs;
}

std::optional<uint64_t> hashFile(StringRef Path) {
  const auto Buffer = sourceFiles()->getBufferForFile(
      Path, /*FileSize=*/-1, /*RequiresNullTerminator=*/false);
  if (!Buffer)
    return std::nullopt;
  return hashBytes((*Buffer)->getBuffer());
}

bool InputChecker::areUnchanged(ArrayRef<Input> Inputs) {
  return all_of(Inputs, [&](const Input &Each) {
    if (Each.Kind == Input::Read) {
      const auto [It, IsNew] = Hashes.try_emplace(Each.Path);
      if (IsNew)
        It->second = hashFile(Each.Path);
      return It->second == Each.Hash;
    }
    const auto [It, IsNew] = Existing.try_emplace(Each.Path);
    if (IsNew)
      It->second = sourceFiles()->exists(Each.Path);
    return It->second == (Each.Kind == Input::Exists);
  });
}

bool InputChecker::areInPlace(ArrayRef<ProjectFile> Files) {
  return all_of(Files, [&](const ProjectFile &Each) {
    const auto [It, IsNew] = RealPaths.try_emplace(Each.Spelling);
    if (IsNew)
      It->second = realPath(Each.Spelling);
    return It->second == Each.Path;
  });
}

} // namespace cudatidy
