// Chooses fixes that do not collide, and joins their edits.

#ifndef CUDA_TIDY_APPLY_FIXES_H
#define CUDA_TIDY_APPLY_FIXES_H

#include "report/Report.h"
#include "run/Runner.h"
#include "llvm/ADT/StringMap.h"

namespace cudatidy {

/// A finding, with the message whose fix is taken.
struct ChosenFix {
  Finding *Of;
  Message *Said;

  /// Whether it is that of a cuda-* check, and not of clang-tidy's own.
  bool isOurs() const {
    return llvm::StringRef(Of->Check).starts_with("cuda-");
  }

  /// Takes the fix from its finding.
  void withhold(std::string Reason) const;
};

struct FixPlan {
  /// Those on warnings first.
  std::vector<ChosenFix> Fixes;
  /// The files that they edit, as they were analysed.
  llvm::StringMap<std::string> Texts;
  /// Files that are left alone, though they have fixes.
  std::vector<Failure> Refused;

  /// What some of the fixes do together, sorted by file.
  std::vector<FileChange> changesOf(llvm::ArrayRef<ChosenFix> Some) const;
  std::vector<FileChange> changes() const { return changesOf(Fixes); }
};

struct FixOptions {
  /// Whether a note's fix serves when the warning has none.
  bool FromNotes = false;
  /// Whether the files have to be writable.
  bool WillWrite = true;
};

bool isWritable(llvm::StringRef Path);

/// The message whose fix would be applied, or null.
Message *fixOf(Finding &Found, bool FromNotes);

/// Of two fixes that overlap, it takes the earlier finding's.
FixPlan planFixes(llvm::MutableArrayRef<Finding> Findings,
                  llvm::ArrayRef<Analysed> Passes, FixOptions Options);

} // namespace cudatidy

#endif
