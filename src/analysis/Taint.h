// Follows values that were read from unwritten memory through a run.

#ifndef CUDA_TIDY_ANALYSIS_TAINT_H
#define CUDA_TIDY_ANALYSIS_TAINT_H

#include "simulate/Machine.h"

namespace cudatidy {

/// For each thread, the number of the read that its value comes from, or 0.
/// Empty if all have 0.
using Marks = std::vector<uint16_t>;

/// In doubt, a value has no mark.
class Taint {
public:
  Taint(const Trace &Of, Machine &Block) : Of(Of), Block(Block) {}

  /// Says what the latest read of an address has yielded.
  void setRead(const Term *Address, Marks Read);
  /// For Machine::Setup::OnAssign.
  void assign(const Loop &L, bool IsFirst, const ThreadSet &Inside);
  /// Valid until one of the above is called.
  const Marks &of(const Term *Value);

private:
  Marks compute(const Term &T);
  Marks chosen(const Term &Select);
  Marks shuffled(const Term &Result);
  void index();

  const Trace &Of;
  Machine &Block;
  bool HasMarks = false;
  llvm::DenseMap<const Term *, Marks> Reads, Variables;
  std::unordered_map<const Term *, Marks> Known;
  llvm::DenseMap<const Loop *, SmallVector<const Term *>> Carried;
  llvm::DenseMap<const Term *, const Event *> Shuffles;
};

} // namespace cudatidy

#endif
