// Restrict promises: those of callees, restated in the caller's terms, and
// those of restrict locals.
#include "analysis/Walk.h"
#include "analysis/tracer/Tracer.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

void Tracer::inheritPromises(const Expr &Site, const FunctionDecl &Callee,
                             const Term *Object, ArrayRef<const Term *> Values,
                             const Launch *Start) {
  // What the callees of a helper promise is in that helper's own summary.
  if (!Unit.index().outline(Callee).reaches(Outline::Restrict) ||
      !isOwnCode(*Current.In) || Values.size() < Callee.getNumParams())
    return;
  const bool IsOwnLambda = Out.Function->Encloses(&Callee);
  Terms::Memo Done;
  std::function<const Term *(const Term *)> Replace =
      [&](const Term *T) -> const Term * {
    if (T->is(Op::Input)) {
      if (!T->Ref)
        return Object ? Object : Pool.unknown();
      const unsigned Position = T->ref<ParmVarDecl>()->getFunctionScopeIndex();
      return Position < Values.size() ? Values[Position] : Pool.unknown();
    }
    if (T->is(Op::Special) && Start &&
        T->N >= static_cast<int>(Register::BlockDimX) &&
        T->N <= static_cast<int>(Register::GridDimZ)) {
      const int64_t Position = T->N - static_cast<int>(Register::BlockDimX);
      return (Position < 3 ? Start->Block : Start->Grid)[Position % 3];
    }
    // The callee's loops are closed; its counters begin at these values.
    if (T->is(Op::Carried))
      return Pool.make(Op::Opaque, nullptr, nullptr, nullptr, T, Pool.fresh());
    if (!T->is(Op::Load) || T->N != 0)
      return nullptr;
    return peek(Pool.substitute(T->A, Replace, Done));
  };
  for (const Promise *Made : Unit.promisesOf(Callee)) {
    const bool IsCalleesOwn = !Made->Site;
    // A lambda is followed, and so meets its callees here.
    if (IsOwnLambda && !IsCalleesOwn)
      continue;
    Promise Restated = *Made;
    Restated.Condition =
        Pool.both(conjunction(Pool, Path),
                  Pool.substitute(Made->Condition, Replace, Done));
    if (Restated.Condition->isConst(0))
      continue;
    for (const Term *&Pointer : Restated.Pointers)
      Pointer = Pool.substitute(Pointer, Replace, Done);
    for (auto &[Own, Value] : Restated.Sizes)
      Value = Pool.substitute(Value, Replace, Done);
    Restated.Site = &Site;
    Restated.Inner = IsCalleesOwn ? nullptr : Made;
    Out.Promises.push_back(
        &Out.PromiseStorage.emplace_back(std::move(Restated)));
  }
}

void Tracer::bindRestrictLocal(const VarDecl &Variable, const Term *Pointer,
                               const Stmt &Site) {
  if (!isOwnCode(*Current.In))
    return;
  if (RestrictLocals.size() > 32) {
    reach(Limit::Promises);
    return;
  }
  // A pointer that is made from a restrict pointer may stand in for it.
  for (const auto &[Earlier, Other] : RestrictLocals)
    if (!mentions(Variable.getInit(), *Earlier))
      Out.Promises.push_back(&Out.PromiseStorage.emplace_back(
          Promise{Current.In->Function,
                  {{Earlier, nullptr}, {&Variable, nullptr}},
                  {Other, Pointer},
                  {},
                  conjunction(Pool, Path),
                  &Site}));
  RestrictLocals.emplace_back(&Variable, Pointer);
}

} // namespace cudatidy
