// Merges the findings of passes, and of files that share a header.
#ifndef CUDA_TIDY_RUN_MERGE_H
#define CUDA_TIDY_RUN_MERGE_H

#include "project/Origins.h"
#include "run/Runner.h"

#include <set>

namespace cudatidy {

/// Each finding that the user asked for, once, in the order of output.
///
/// It keeps a fix only if every pass that read the finding's file made the same
/// fix, and no other file declares a function whose parameters it changes.
std::vector<Finding> mergeFindings(llvm::ArrayRef<Analysed> Passes);

/// Each function that was analysed only in part, once for each reason. A
/// template counts only if no pass has an instance of it.
std::vector<Gap> mergeGaps(llvm::ArrayRef<Analysed> Passes);

/// Each kernel once, with the worst verdicts of the passes that have an
/// instance of it.
std::vector<KernelRow> mergeKernels(llvm::ArrayRef<Analysed> Passes,
                                    Origins &From);

/// The functions that have assumed facts, but that no pass contains.
std::set<std::string> absentFunctions(llvm::ArrayRef<Analysed> Passes);

Gap gapOfFile(llvm::StringRef File, const llvm::Twine &Reason);

} // namespace cudatidy

#endif
