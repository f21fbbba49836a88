// Hands the summaries of a run to the editor, through the cache.
#ifndef CUDA_TIDY_RUN_STOREDPROGRAM_H
#define CUDA_TIDY_RUN_STOREDPROGRAM_H

#include "run/Relatives.h"
#include "tracer/Linkage.h"

namespace cudatidy {

/// Notes which entries of the cache make up the program.
void storeProgram(const LinkedPasses &Joined, const RunOptions &Options);

/// The stored program that a file belongs to; a default LinkSetup if there is
/// none. A summary counts as current while the project's files that went into
/// it are unchanged. Safe to call from several threads.
LinkSetup storedProgramOf(llvm::StringRef File, llvm::StringRef CacheFolder);

/// Serialises a setup's program, and the file's index in it, for a parked
/// worker.
std::string packProgram(const LinkSetup &Links);
void unpackProgram(llvm::StringRef Bytes, LinkSetup &Into);

} // namespace cudatidy

#endif
