// Lets the checks see other files, by the summaries that the command stored.
#ifndef CUDA_TIDY_TOOLS_CLANGD_SUMMARIES_H
#define CUDA_TIDY_TOOLS_CLANGD_SUMMARIES_H

namespace cudatidy {

void useStoredSummaries();

} // namespace cudatidy

#endif
