// Gets the results for files, from the cache or from workers.
#ifndef CUDA_TIDY_RUN_RUNNER_H
#define CUDA_TIDY_RUN_RUNNER_H

#include "parse/Survey.h"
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
  /// Why a parse with shortcuts was repeated without them, though the file has
  /// no error. That is a bug in cuda-tidy, which costs only time.
  std::string Retried;

  Pass Which = {};
  /// Each round has cost another parse.
  unsigned RoundsOfRepairs = 0;
  /// Null if the run does not link, or the file has no result.
  std::shared_ptr<const Summary> Exports = nullptr;
  /// The key and the root folder of its entry in the cache.
  std::string Key = {}, Root = {};
  /// A hash of the summary, and of the project's files that went into it.
  uint64_t Version = 0;
  /// If Made is from a LinkJob, its Digest.
  std::string LinkedWith = {};
  /// The worker that still has its parse, or null.
  std::shared_ptr<ParkedWorker> Parse = nullptr;
};

enum class PassChoice : uint8_t {
  /// Only the device pass for the highest architecture.
  Device,
  /// Also the passes that compile different CUDA code.
  Needed,
  All,
};

struct RunOptions {
  TranslateOptions Translation;
  WorkerLimits Limits;
  /// Empty for no cache.
  std::string CacheFolder;
  uint64_t CacheBytes = 0;
  PassChoice Passes = PassChoice::Needed;
  bool UseShortcuts = true;
  /// Whether each analysis also makes a summary.
  bool Links = false;
  /// Whether the kernels' verdicts are shown, so that proofs are worth making.
  bool WantsProofs = false;
  /// The folders that results with summaries are copied to, and looked up in.
  std::string SummariesOut, SummariesIn;
  /// Called with the number of passes that are done, and of all.
  std::function<void(size_t, size_t)> Progress;
};

/// On a signal such as Ctrl-C, it cleans up and raises that signal again.
std::vector<Analysed> analyseUnits(llvm::ArrayRef<Unit> Units,
                                   const RunOptions &Options);

/// The same for further passes, with one result for each, in order.
std::vector<Analysed>
analysePasses(llvm::ArrayRef<std::pair<Unit, Pass>> Passes,
              const RunOptions &Options);

/// Loads the first passes from the cache alone. One that is not there has no
/// result, and WasCached is false.
std::vector<Analysed> recallUnits(llvm::ArrayRef<Unit> Units,
                                  const RunOptions &Options);

class Graph;

/// A second analysis of a file, with the summaries of the others.
struct LinkJob {
  const Analysed *First;
  std::shared_ptr<const Graph> Whole;
  unsigned Own;
  /// A digest of the summaries that it may read.
  std::string Digest;
};

/// One result for each, in order.
std::vector<Analysed> relinkUnits(llvm::ArrayRef<LinkJob> Jobs,
                                  const RunOptions &Options);

struct SurveyJob {
  /// Its command may compile plain C++.
  Unit Of;
  Pass Which;
  Inquiry Asked;
  /// The files that this or a related inquiry edits.
  std::vector<std::string> Edited;
};

/// The same for surveys, with one result for each, in order.
std::vector<Analysed> surveyUnits(llvm::ArrayRef<SurveyJob> Surveys,
                                  const RunOptions &Options);

} // namespace cudatidy

#endif
