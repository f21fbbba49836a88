// A file to analyse, with its command and its configuration.
#ifndef CUDA_TIDY_PROJECT_UNIT_H
#define CUDA_TIDY_PROJECT_UNIT_H

#include "compile/Translate.h"

namespace cudatidy {

struct Config;

struct Unit {
  /// Not translated yet.
  CompileCommand Command;
  const Config *Settings = nullptr;
  /// Headers that the user named, with links resolved, which this file
  /// includes.
  std::vector<std::string> Headers;
  /// If not, only the findings in Headers are reported. The file still has its
  /// say on fixes.
  bool IsSelected = true;
  /// Whether it is C++ that takes part only for its calls of CUDA code.
  bool IsPlain = false;

  /// Whether a host compiler builds it.
  bool isHostCode() const {
    return isHostSource(Command.Filename) && !isCudaCommand(Command);
  }
};

} // namespace cudatidy

#endif
