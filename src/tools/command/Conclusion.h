// What the command says about a run, on the standard error.

#ifndef CUDA_TIDY_TOOLS_COMMAND_CONCLUSION_H
#define CUDA_TIDY_TOOLS_COMMAND_CONCLUSION_H

#include "run/Link.h"
#include "tools/command/Options.h"

namespace cudatidy {

/// Prints "cuda-tidy: Level: Text" on one line, whatever Text holds.
void say(llvm::StringRef Level, const llvm::Twine &Text);

struct Conclusion {
  /// Its root is the current folder.
  Report Of;
  llvm::ArrayRef<Analysed> Passes;
  /// Whether the failures decide the exit code.
  bool IsIncomplete = false;
  size_t Fixed = 0;
  size_t InBaseline = 0;
  LinkReport Linked;
  const Origins &From;

  /// Findings of a class or a worse one, other than parse errors.
  size_t found(FindingClass Mildest = FindingClass::Advice) const;

  /// Names what was not analysed or not fixed, and ends with the counts.
  void print(const Options &Wanted) const;
};

/// What to say of a pass whose shortcuts failed.
std::string describeRetry(const Analysed &Pass);

} // namespace cudatidy

#endif
