// The destructors of locals and temporaries.
#include "tracer/Tracer.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

/// On the host, only those count that have to do with launches.
SmallVector<Destruction, 1> Tracer::destructions(QualType Type) {
  SmallVector<Destruction, 1> All = destructionsOf(Type);
  llvm::erase_if(All, [&](const Destruction &Each) {
    // One in another file may wait for the GPU.
    if (isOfHostState() && !Each.Destructor->isDefined())
      return false;
    return !OnDevice && !Unit.index()
                             .outline(*Each.Destructor)
                             .reaches(Outline::Launches | Outline::ReadsStatus |
                                      (isOfHostState() ? Outline::Runtime : 0));
  });
  return All;
}

void Tracer::keepAlive(const Term *Address, const Expr &Site,
                       bool IsTemporary) {
  if (Now.Live && !destructions(Site.getType()).empty())
    Alive.push_back({Address, &Site, Path, Pending.size(), IsTemporary});
}

/// Returns the value of E, which nothing gives an address: it is an argument or
/// is discarded.
const Term *Tracer::unnamed(const Expr &E, const Term *Value) {
  if (E.isPRValue() && !destructions(E.getType()).empty())
    keepAlive(temporary(E, Value), E, /*IsTemporary=*/true);
  return Value;
}

/// Threads that leave a block by `return` or `break` run the same destructor
/// call as those that reach its end, so a barrier in it does not diverge.
void Tracer::destroy(const Living &Object) {
  State After = Now;
  SmallVector<size_t> Jumps;
  for (size_t I = Pending.size(); I-- > Object.FirstJump;)
    if (!Pending[I].Arrived && Pending[I].Kind != Guard::Assertion) {
      Jumps.push_back(I);
      join(conditionOf(Pending[I], Object.Path), Pending[I].From);
    }
  if (!Now.Live)
    return;
  const State Before = Now;
  const Guard *End = std::exchange(Path, Object.Path);
  for (const Destruction &Each : destructions(Object.Site->getType())) {
    const Term *Part = Object.Address;
    for (const FieldDecl *Member : Each.Members)
      Part = field(Part, Member);
    Discarded = nullptr;
    invoke(*Object.Site, Each.Destructor, Part, {});
  }
  // Each way out of the block takes along what the destructors changed.
  Now.Values.merge(
      Before.Values,
      [&](unsigned Slot, const Term *New, const Term *) {
        After.Values.set(Slot, New, Scratch);
        for (const size_t I : Jumps)
          Pending[I].From.Values.set(Slot, New, Scratch);
        return New;
      },
      Scratch);
  Now = After;
  Path = End;
}

void Tracer::endLifetimes(size_t First, bool OnlyTemporaries) {
  for (size_t I = Alive.size(); I-- > First;)
    if (const Living Last = Alive[I]; Last.IsTemporary || !OnlyTemporaries) {
      Alive.erase(Alive.begin() + static_cast<ptrdiff_t>(I));
      destroy(Last);
    }
}

} // namespace cudatidy
