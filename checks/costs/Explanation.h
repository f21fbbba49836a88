// The costs of accesses in words, for --explain-costs and for the editor's
// hover.
#ifndef CUDA_TIDY_CHECKS_COSTS_EXPLANATION_H
#define CUDA_TIDY_CHECKS_COSTS_EXPLANATION_H

#include "Check.h"
#include "analysis/Costs.h"

namespace cudatidy {

/// Such as "reads 'tile': 32 wavefronts a request, where 1 would do".
std::string describe(const AccessCost &Cost);

/// Every access of each kernel, the worst first.
std::string explainCosts(Program &Unit);

/// The base of the checks on accesses.
class CostCheck : public Check {
public:
  using Check::Check;

protected:
  virtual void examine(const AccessCost &Cost, const KernelCosts &All,
                       Program &Unit) = 0;

  /// Adds a finding, with notes on the block and on the loops around it.
  bool warnAbout(const AccessCost &Cost, const KernelCosts &All,
                 const Twine &Message);

private:
  void examine(Program &Unit) final;

  llvm::DenseSet<std::tuple<FileID, unsigned, const Term *>> Lines;
};

} // namespace cudatidy

#endif
