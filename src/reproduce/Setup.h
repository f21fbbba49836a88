// The statements of a reproducer: they fill the buffers and launch the kernel,
// with the classes of harness/harness.cuh.
#ifndef CUDA_TIDY_REPRODUCE_SETUP_H
#define CUDA_TIDY_REPRODUCE_SETUP_H

#include "search/Recording.h"
#include "tracer/Program.h"

namespace cudatidy {

std::string writeSetup(const ShownViolation &Found, const Recording &Run,
                       Program &Unit);

} // namespace cudatidy

#endif
