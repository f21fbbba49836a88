// Analyses the code that only another pass of a file's command compiles.
#ifndef CUDA_TIDY_RUN_OTHERPASSES_H
#define CUDA_TIDY_RUN_OTHERPASSES_H

#include "project/Project.h"
#include "run/Runner.h"

namespace cudatidy {

/// Adds the passes that compile other CUDA code than the first ones do. Returns
/// a gap for each that the options leave out, or that does not parse.
std::vector<Gap> addOtherPasses(std::vector<Analysed> &Passes, Project &Sources,
                                const RunOptions &Options);

} // namespace cudatidy

#endif
