#include "run/RepairBook.h"
#include "compile/Files.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudatidy {

/// Each project has its own book.
static std::string keyOfBook() {
  return Cache::key({std::string("repairs"), realPath(".")});
}

RepairBook::RepairBook(Cache &Store) : Store(Store) {
  const Result Old = Store.load(keyOfBook()).value_or(Result());
  StringMap<std::optional<uint64_t>> Hashes;
  for (const auto [Each, File] : zip(Old.Repairs, Old.ProjectFiles)) {
    const auto [Now, IsNew] = Hashes.try_emplace(File.Path);
    if (IsNew)
      Now->second = hashFile(File.Path);
    if (Now->second == File.Hash) {
      Known.Repairs.push_back(Each);
      Known.ProjectFiles.push_back(File);
    }
  }
}

void RepairBook::learn(ArrayRef<Repair> Found) {
  const size_t Before = Known.Repairs.size();
  for (const Repair &Each : Found)
    // A relative path means another file to another command.
    if (sys::path::is_absolute(Each.File) && !is_contained(all(), Each)) {
      Known.Repairs.push_back(Each);
      Known.ProjectFiles.push_back(
          {realPath(Each.File), hashFile(Each.File).value_or(0), Each.File});
    }
  if (Known.Repairs.size() > Before)
    Store.store(keyOfBook(), Known);
}

} // namespace cudatidy
