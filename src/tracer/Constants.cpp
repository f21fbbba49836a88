#include "tracer/Constants.h"

#include "clang/AST/ExprCXX.h"

namespace cudatidy {

static int64_t asInteger(const APValue &Value) {
  return Value.getInt().extOrTrunc(64).getSExtValue();
}

const Term *Constants::evaluate(const Expr &E) {
  Expr::EvalResult Value;
  return E.EvaluateAsInt(Value, Context) ? Pool.constant(asInteger(Value.Val))
                                         : nullptr;
}

/// The same for equal calls; null unless all that the callee gets are integer
/// constants.
const Term *Constants::keyOf(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || Callee->isCXXInstanceMember() || Callee->getBuiltinID())
    return nullptr;
  const Term *Key = Pool.function(Named.of(Callee));
  for (const Expr *Argument : Call.arguments()) {
    const Term *Value = Argument->isPRValue() ? of(*Argument) : nullptr;
    if (!Value)
      return nullptr;
    Key = Pool.apply(nullptr, Key, Value);
  }
  return Key;
}

const Term *Constants::of(const Expr &E) {
  if (E.isInstantiationDependent() ||
      !E.getType()->isIntegralOrEnumerationType())
    return nullptr;
  if (const auto Known = Expressions.find(&E); Known != Expressions.end())
    return Known->second;
  const auto *Call = dyn_cast<CallExpr>(&E);
  const Term *Key = Call ? keyOf(*Call) : nullptr;
  if (!Key)
    return Expressions[&E] = evaluate(E);
  const auto [Entry, IsNew] = Calls.try_emplace(Key);
  if (IsNew)
    Entry->second = evaluate(E);
  return Expressions[&E] = Entry->second;
}

const Term *Constants::of(const VarDecl &Variable) {
  const QualType Type = Variable.getType();
  if (!Type.isConstQualified() || !Type->isIntegralOrEnumerationType())
    return nullptr;
  const APValue *Value = Variable.getEvaluatedValue();
  return Value && Value->isInt() ? Pool.constant(asInteger(*Value)) : nullptr;
}

} // namespace cudatidy
