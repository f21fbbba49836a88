// Writes a round of fixes to all of its files, or to none.
//
// First each file gets a draft beside it, which needs room and may fail. Then a
// journal in each folder lists the round, the drafts are renamed, and the
// journals go. A process of its own does that, so that it outlives a killed
// command; after a power cut, the journal lets the next run finish.

#ifndef CUDA_TIDY_APPLY_WRITING_H
#define CUDA_TIDY_APPLY_WRITING_H

#include "parse/Changes.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace cudatidy {

inline constexpr const char *JournalName = ".cuda-tidy-round";

llvm::Error changedSinceRead(llvm::StringRef Path);

/// On an error, every file is as it was.
llvm::Error writeChanges(llvm::ArrayRef<FileChange> Changes);

/// Whether a round that edits a file in Folder was cut off. It waits for one
/// that is still being written.
bool hasUnfinishedRound(llvm::StringRef Folder);

/// Completes that round, unless a file that it has not reached has changed.
llvm::Error finishRound(llvm::StringRef Folder);

} // namespace cudatidy

#endif
