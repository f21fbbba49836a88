// Checks that fixes change a function's signature in every file or in none,
// which no single parse can show: `k(float *)` beside `k(const float *)` is an
// overload to the compiler, and fails only in the linker.

#ifndef CUDA_TIDY_APPLY_SIGNATURES_H
#define CUDA_TIDY_APPLY_SIGNATURES_H

#include "parse/Result.h"
#include "llvm/ADT/ArrayRef.h"

namespace cudatidy {

/// One pass over a unit, without the fixes and with them.
struct SurveyPair {
  llvm::StringRef MainFile;
  const Result *Before;
  const Survey *After;
};

/// A changed declaration that leaves something behind.
struct SignatureFault {
  Signature Changed;
  /// What is in the way, and a phrase that goes on from its place.
  Mark Obstacle;
  llvm::StringRef Reason;
};

std::vector<SignatureFault>
findSignatureFaults(llvm::ArrayRef<SurveyPair> Passes);

} // namespace cudatidy

#endif
