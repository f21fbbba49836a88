#include "sync/BarrierPlacer.h"

#include "cuda/Spaces.h"
#include "search/Obligations.h"
#include "tracer/Program.h"
#include "clang/AST/Decl.h"
#include "clang/AST/Stmt.h"

namespace cudatidy {

const Loop *loopAround(const Event &First, const Event &Second) {
  for (const Guard *Own = Second.Path; Own; Own = Own->Outer)
    for (const Guard *Other = First.Path; Own->Repeats && Other;
         Other = Other->Outer)
      if (Other->Repeats == Own->Repeats)
        return Own->Repeats;
  return nullptr;
}

/// The statements around the second access before which a barrier would come
/// between the two, from the outermost in.
SmallVector<const Stmt *>
BarrierPlacer::placesFor(const Violation &Race) const {
  const Frame *Root = &Code.Frames.front();
  const Stmt *Limit = stmtOf(siteWithin(*Race.First.At, Root));
  // After an access of the previous iteration, any place in that loop serves.
  if (Race.Second.At <= Race.First.At) {
    const Loop *Around = loopAround(*Race.First.At, *Race.Second.At);
    if (!Around || Around->In != Root)
      return {};
    Limit = stmtOf(Around->Site);
  }
  SmallVector<const Stmt *> Places;
  for (const Stmt *S = stmtOf(siteWithin(*Race.Second.At, Root));
       S && !In->contains(S, Limit); S = In->parent(*S))
    if (isa_and_nonnull<CompoundStmt>(In->parent(*S)) &&
        !isa<SwitchCase, LabelStmt>(S))
      Places.insert(Places.begin(), S);
  return Places;
}

/// Inside is the path to something in the statement.
bool BarrierPlacer::isReachedByAll(const Stmt &S, const Guard *Inside) const {
  while (Inside && (Inside->In != &Code.Frames.front() ||
                    In->contains(&S, stmtOf(Inside->Cause))))
    Inside = Inside->Outer;
  return cudatidy::isReachedByAll(Inside, BlockScope, Unit.uniformity(Code));
}

/// The barrier of an earlier race that lies before S in its block, and after
/// the first access.
Fix BarrierPlacer::earlierBarrier(const Stmt &S, const Violation &Race) const {
  const Stmt *First = stmtOf(siteWithin(*Race.First.At, &Code.Frames.front()));
  Fix Found;
  for (const Stmt *Each : In->parent(S)->children()) {
    if (Placed.contains(Each))
      Found = Placed.lookup(Each);
    if (In->contains(Each, &S))
      break;
    if (In->contains(Each, First))
      Found.clear();
  }
  return Found;
}

Fix BarrierPlacer::separate(const Violation &Race) {
  const FunctionDecl &Kernel = *functionOf(Code.Function);
  // One instance's branches say nothing about another's.
  if (!isKernel(Kernel) ||
      Unit.index().instances(writtenForm(Kernel)).size() != 1)
    return {};
  if (!In) {
    In.emplace(Kernel);
    Tokens = rawTokens(Kernel.getBody()->getSourceRange(), Unit.context());
  }
  for (const Stmt *S : placesFor(Race)) {
    if (const Fix Earlier = earlierBarrier(*S, Race); !Earlier.empty())
      return Earlier;
    const SourceLocation Place = placeBefore(*S, Tokens, Unit.context());
    if (Place.isValid() && isReachedByAll(*S, Race.Second.At->Path))
      return Placed[S] = {
                 insertBefore(Place, {"__syncthreads();"}, Unit.context())};
  }
  return {};
}

} // namespace cudatidy
