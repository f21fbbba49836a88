#include "analysis/Divergence.h"

namespace cudatidy {

/// The guards on a path, outermost first, with those of each loop's later
/// iterations in place of its Iteration guard.
static SmallVector<const Guard *, 16> guardsOf(const Guard *Path) {
  SmallVector<const Guard *, 16> Result;
  for (; Path; Path = Path->Outer) {
    if (Path->Repeats)
      Result.append(Path->Repeats->Stays.rbegin(), Path->Repeats->Stays.rend());
    else
      Result.push_back(Path);
  }
  std::reverse(Result.begin(), Result.end());
  llvm::erase_if(Result,
                 [](const Guard *G) { return G->Kind == Guard::Assertion; });
  return Result;
}

SmallVector<Split, 2> splitsBefore(const Event &Reached, Scope Threads,
                                   Uniformity &Facts) {
  SmallVector<Split, 2> Result;
  for (const Guard *G : guardsOf(Reached.Path)) {
    const Variation Condition = Facts.of(G->Condition, Threads);
    if (Condition.differs() &&
        Facts.differsAsMeant(G->Condition, Threads, Reached.Path))
      Result.push_back({G, Condition.Source});
    else if (G->Outer && G->Kind == Guard::Branch &&
             Facts.range(G->Condition).High == 0)
      return {};
  }
  return Result;
}

bool isReachedByAll(const Guard *Path, Scope Threads, Uniformity &Facts) {
  return llvm::all_of(guardsOf(Path), [&](const Guard *G) {
    return G->Kind == Guard::Exit ||
           Facts.of(G->Condition, Threads).isUniform();
  });
}

} // namespace cudatidy
