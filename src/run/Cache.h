// Keeps results and precompiled headers from one run to the next.
#ifndef CUDA_TIDY_RUN_CACHE_H
#define CUDA_TIDY_RUN_CACHE_H

#include "parse/Inputs.h"
#include "parse/Result.h"
#include "llvm/ADT/ArrayRef.h"

namespace cudatidy {

/// An entry is one file, written atomically and checked when it is read, so
/// runs need no locks and a damaged entry is only a miss.
class Cache {
public:
  /// With an empty Folder, nothing outlives this object.
  Cache(llvm::StringRef Folder, uint64_t MaxBytes);
  ~Cache();
  Cache(const Cache &) = delete;
  Cache &operator=(const Cache &) = delete;

  bool isPersistent() const { return !Folder.empty(); }

  /// A hash of Parts, the build of this program and the environment. It is the
  /// same for the same project under another Root.
  static std::string key(llvm::ArrayRef<std::string> Parts,
                         llvm::StringRef Root = "");

  /// Whether there is an entry, even a stale one.
  bool has(llvm::StringRef Key) const;

  /// The entry, if none of its inputs has changed.
  std::optional<Result> load(llvm::StringRef Key, llvm::StringRef Root = "");

  void store(llvm::StringRef Key, const Result &Value,
             llvm::StringRef Root = "");

  /// A temporary folder that is removed with this object; empty if none can be
  /// made.
  std::string scratch();

  /// The folder of the precompiled headers.
  std::string home() const { return isPersistent() ? Folder : Scratch; }

  /// Moves a precompiled header from scratch() to a name made from its hash,
  /// and makes Value refer to it and depend on it.
  bool adopt(llvm::StringRef Precompiled, Result &Value) const;

  std::string pathOf(llvm::StringRef Key) const;

private:
  void prune() const;

  std::string Folder;
  std::string Scratch;
  uint64_t MaxBytes;
  InputChecker Checker;
};

/// cuda-tidy's folder under XDG_CACHE_HOME or ~/.cache.
std::string defaultCacheFolder();

} // namespace cudatidy

#endif
