// Chooses fixes that do not collide, and writes them without losing anything.
#ifndef CUDA_TIDY_APPLY_FIXES_H
#define CUDA_TIDY_APPLY_FIXES_H

#include "report/Report.h"
#include "run/Runner.h"

namespace cudatidy {

struct FileChange {
  std::string Path;
  std::string Before;
  /// Sorted, and apart from each other.
  std::vector<Edit> Edits;

  std::string after() const;
};

struct FixPlan {
  std::vector<FileChange> Changes;
  /// How many findings they mend.
  unsigned Fixed = 0;
  /// Files that are left alone, though they have fixes.
  std::vector<Failure> Refused;
};

struct FixOptions {
  /// Whether a note's fix serves when the warning has none.
  bool FromNotes = false;
  /// Whether the files have to be writable.
  bool WillWrite = true;
};

/// The fix that would be applied, which may be empty.
llvm::ArrayRef<Edit> fixOf(const Finding &Found, bool FromNotes);

/// Of two fixes that overlap, it takes the earlier finding's.
FixPlan planFixes(llvm::ArrayRef<Finding> Findings,
                  llvm::ArrayRef<Analysed> Passes, FixOptions Options);

/// Replaces every file atomically, or on an error none. With Undo, it puts back
/// what the same changes replaced.
llvm::Error writeChanges(llvm::ArrayRef<FileChange> Changes, bool Undo = false);

} // namespace cudatidy

#endif
