// The run that shows a finding, as the JSON that docs/reproducers.md describes.
#ifndef CUDA_TIDY_REPRODUCE_SCENARIO_H
#define CUDA_TIDY_REPRODUCE_SCENARIO_H

#include "search/Recording.h"
#include "tracer/Program.h"

namespace cudatidy {

std::string describeScenario(const ShownViolation &Found, const Recording &Run,
                             Program &Unit);

/// The name of a kernel or of its instance, as code at the end of its file
/// would write it.
std::string spellKernel(const FunctionDecl &Kernel);

} // namespace cudatidy

#endif
