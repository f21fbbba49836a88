// Remembers the repairs that headers have needed, by their contents. The next
// file that includes such a header then needs only one parse.
#ifndef CUDA_TIDY_RUN_REPAIRBOOK_H
#define CUDA_TIDY_RUN_REPAIRBOOK_H

#include "run/Cache.h"

namespace cudatidy {

class RepairBook {
public:
  /// Loads the repairs of earlier runs whose files have not changed.
  explicit RepairBook(Cache &Store);

  void learn(llvm::ArrayRef<Repair> Found);

  llvm::ArrayRef<Repair> all() const { return Known.Repairs; }

private:
  Cache &Store;
  /// Its ProjectFiles have the file of each repair.
  Result Known;
};

} // namespace cudatidy

#endif
