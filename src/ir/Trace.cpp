#include "ir/Trace.h"

#include "llvm/ADT/STLExtras.h"

namespace cudatidy {

bool Loop::endDependsOn(llvm::function_ref<bool(const Term *)> Is) const {
  return llvm::any_of(
      Stays, [&](const Guard *G) { return anyTerm(G->Condition, Is); });
}

const Term *conjunction(Terms &Pool, const Guard *Path, const Guard *Outer) {
  SmallVector<const Term *, 16> Conditions;
  const unsigned Stop = Outer ? Outer->Depth : 0;
  for (; Path && Path->Depth > Stop; Path = Path->Outer)
    Conditions.push_back(Path->Condition);
  const Term *Result = Pool.constant(1);
  for (const Term *Condition : llvm::reverse(Conditions))
    Result = Pool.both(Result, Condition);
  return Result;
}

const Symbol *siteWithin(const Event &Happened, const Frame *Within) {
  const Symbol *Site = Happened.Site;
  for (const Frame *F = Happened.In; F; Site = F->Call, F = F->Caller)
    if (F == Within)
      return Site;
  return nullptr;
}

SmallVector<const Guard *, 16> guardsOf(const Guard *Path) {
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

bool areInOtherArms(const Event &A, const Event &B) {
  const Guard *L = A.Path, *R = B.Path;
  while (L && R && L->Outer != R->Outer)
    (L->Depth > R->Depth ? L : R) = (L->Depth > R->Depth ? L : R)->Outer;
  return L && R && L != R && L->Cause == R->Cause && !L->Repeats;
}

} // namespace cudatidy
