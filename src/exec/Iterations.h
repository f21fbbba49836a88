// Numbers for the iterations of a run's loops, on which all warps agree.
#ifndef CUDA_TIDY_EXEC_ITERATIONS_H
#define CUDA_TIDY_EXEC_ITERATIONS_H

#include "ir/Trace.h"

#include <vector>

namespace cudatidy {

class IterationTree {
public:
  /// Outside all loops.
  static constexpr unsigned Root = 0;

  unsigned enter(unsigned Outer, const Loop &L, uint64_t Count) {
    const auto [Known, IsNew] =
        Numbers.try_emplace({Outer, L.Begin, Count}, Nodes.size());
    if (IsNew)
      Nodes.push_back({Outer, L.Begin, Count});
    return Known->second;
  }

  bool contains(unsigned Outer, unsigned Inner) const {
    while (Inner > Outer)
      Inner = Nodes[Inner].Outer;
    return Inner == Outer;
  }

  /// Sorts events in the order of the program, as if its loops were unrolled.
  SmallVector<uint64_t, 8> position(unsigned Iteration, unsigned Event) const {
    SmallVector<uint64_t, 8> Way = {Event};
    for (; Iteration != Root; Iteration = Nodes[Iteration].Outer)
      Way.insert(Way.begin(), {Nodes[Iteration].Begin, Nodes[Iteration].Count});
    return Way;
  }

private:
  struct Node {
    unsigned Outer, Begin;
    uint64_t Count;
  };

  std::vector<Node> Nodes = {{}};
  llvm::DenseMap<std::tuple<unsigned, unsigned, uint64_t>, unsigned> Numbers;
};

} // namespace cudatidy

#endif
