// PyTorch extensions, whose flags are in no database: torch's builder adds them
// when setup.py runs.
#ifndef CUDA_TIDY_PROJECT_TORCH_H
#define CUDA_TIDY_PROJECT_TORCH_H

#include "project/Includes.h"

namespace cudatidy {

/// Adds those flags to a command that is not translated yet, if its file
/// includes torch's headers and it does not say where they are. Returns what
/// the user should be told, or nothing.
std::string addTorchFlags(CompileCommand &Command,
                          const TranslateOptions &Options,
                          IncludeScanner &Scanner);

} // namespace cudatidy

#endif
