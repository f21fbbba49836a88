// What --dump-trace prints.

#ifndef CUDA_TIDY_LAUNCH_DUMP_H
#define CUDA_TIDY_LAUNCH_DUMP_H

#include "tracer/Program.h"

namespace cudatidy {

/// The trace of each function or instance with a name, qualified or not, and
/// for a kernel its launch contexts.
std::string dumpTraces(StringRef Name, Program &Unit);

} // namespace cudatidy

#endif
