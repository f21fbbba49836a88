// Takes files to their results, from the cache or from workers.
#ifndef CUDA_TIDY_RUN_RUNNER_H
#define CUDA_TIDY_RUN_RUNNER_H

#include "parse/Result.h"
#include "project/Unit.h"
#include "run/Workers.h"

namespace cudatidy {

/// One pass over a unit.
struct Analysed {
  Unit Of;
  Result Made;
  /// Why there is no result, or empty.
  std::string Failure;
  bool WasCached = false;
};

struct RunOptions {
  TranslateOptions Translation;
  WorkerLimits Limits;
  /// Empty for no cache.
  std::string CacheFolder;
  uint64_t CacheBytes = 0;
  bool AllPasses = false;
  bool UseShortcuts = true;
  /// Called with the number of passes that are done, and of all.
  std::function<void(size_t, size_t)> Progress;
};

/// If a signal such as Ctrl-C comes, it cleans up and ends the process by it.
std::vector<Analysed> analyseUnits(llvm::ArrayRef<Unit> Units,
                                   const RunOptions &Options);

} // namespace cudatidy

#endif
