// Records what a parse depends on, and tells later whether that has changed.
#ifndef CUDA_TIDY_PARSE_INPUTS_H
#define CUDA_TIDY_PARSE_INPUTS_H

#include "parse/Result.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace cudatidy {

/// The real file system. It also notes the files that were looked for in vain:
/// a new one would shadow a header.
class RecordingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  /// Files below Unrecorded are left out.
  explicit RecordingFileSystem(llvm::StringRef Unrecorded);

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  bool exists(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

  /// Keeps the first answer that says most.
  void record(const llvm::Twine &Path, Input::Answer Kind, uint64_t Hash = 0);

  /// The hash of what was read from Path.
  uint64_t hashOf(llvm::StringRef Path) const;

  std::vector<Input> inputs() const;

  /// Path made absolute, with its links and dots.
  std::string spell(const llvm::Twine &Path) const;

private:
  std::string Unrecorded;
  llvm::StringMap<std::pair<Input::Answer, uint64_t>> Answers;
};

/// Asks the file system each question once.
class InputChecker {
public:
  bool areUnchanged(llvm::ArrayRef<Input> Inputs);

  /// Whether each is still where its spelling leads. In a copy of the checkout,
  /// or through a changed link, `../a.h` is another file with the same bytes.
  bool areInPlace(llvm::ArrayRef<ProjectFile> Files);

private:
  llvm::StringMap<bool> Existing;
  llvm::StringMap<std::optional<uint64_t>> Hashes;
  llvm::StringMap<std::string> RealPaths;
};

/// Nothing, if the file cannot be read.
std::optional<uint64_t> hashFile(llvm::StringRef Path);

} // namespace cudatidy

#endif
