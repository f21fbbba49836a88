// The base of the checks that read the host's state.
#ifndef CUDA_TIDY_CHECKS_HOST_HOSTCHECK_H
#define CUDA_TIDY_CHECKS_HOST_HOSTCHECK_H

#include "Evidence.h"
#include "analysis/host/HostState.h"

namespace cudatidy {

class HostCheck : public Check {
public:
  using Check::Check;

protected:
  virtual void examine(const HostState &State, Program &Unit) = 0;
  void examine(Program &Unit) override;
  bool examinesPlainFiles() const final { return true; }

  /// Adds a finding about an event, in the innermost function that also leads
  /// to the Other; without one, in the traced function. A caller's trace does
  /// not repeat it.
  bool warnAt(const Event &At, const Event *Other, const Twine &Message);

  /// Adds a note at the allocation of a pointer, or at its variable.
  void noteOrigin(const Term *Pointer, const HostState &State);

private:
  llvm::DenseSet<std::pair<const Symbol *, const Symbol *>> Seen;
};

/// Such as "pinned memory".
StringRef describe(HostMemory Memory);

/// Whether a call leads to a function's trace from another.
bool isCalled(const Trace &Host, Program &Unit);

} // namespace cudatidy

#endif
