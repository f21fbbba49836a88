#include "search/Solver.h"

#include "values/Origin.h"
#include "llvm/ADT/STLExtras.h"

#include <map>
#include <z3.h>

namespace cudatidy {
namespace {

constexpr unsigned MaxSteps = 1000000, MaxRounds = 32;

IntType typeOf(const Term &Leaf) {
  const Symbol *Declared = declarationOf(Leaf);
  return Declared ? Declared->Type : IntType();
}

/// One question, over vectors of 64 bits.
class Query {
public:
  explicit Query(llvm::function_ref<int64_t(const Term *)> Current)
      : Current(Current) {
    Z3_config Settings = Z3_mk_config();
    Z = Z3_mk_context(Settings);
    Z3_del_config(Settings);
    Solver = Z3_mk_solver_for_logic(Z, Z3_mk_string_symbol(Z, "QF_BV"));
    Z3_solver_inc_ref(Z, Solver);
    Z3_params Limits = Z3_mk_params(Z);
    Z3_params_inc_ref(Z, Limits);
    Z3_params_set_uint(Z, Limits, Z3_mk_string_symbol(Z, "rlimit"), MaxSteps);
    Z3_solver_set_params(Z, Solver, Limits);
    Z3_params_dec_ref(Z, Limits);
  }
  Query(const Query &) = delete;
  Query &operator=(const Query &) = delete;
  ~Query() {
    Z3_solver_dec_ref(Z, Solver);
    Z3_del_context(Z);
  }

  void require(ArrayRef<const Term *> Conditions) {
    for (const Term *Condition : Conditions)
      forEachTerm(Condition, [&](const Term *T) {
        if ((T->is(Op::Eq) || T->is(Op::Lt)) && T->type().Signed &&
            T->B->constant().value_or(1) < T->is(Op::Lt))
          MayBeNegative.insert(T->A);
        return T->isOperator();
      });
    for (const Term *Condition : Conditions)
      Z3_solver_assert(Z, Solver, holds(Condition));
  }

  /// Solves with soft constraints, dropping the weakest one in the unsat core
  /// in each round.
  Solution::Outcomes answer() {
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      const SmallVector<Z3_ast> Assumed(
          llvm::make_second_range(SoftConstraints));
      const Z3_lbool Result = Z3_solver_check_assumptions(
          Z, Solver, Assumed.size(), Assumed.data());
      if (Result != Z3_L_FALSE)
        return Result == Z3_L_TRUE ? Solution::Found : Solution::OutOfSteps;
      auto *Weakest = weakestInCore();
      if (!Weakest)
        return Solution::Impossible;
      if (Weakest->first == Likely)
        return Solution::Unlikely;
      SoftConstraints.erase(Weakest);
    }
    return Solution::OutOfSteps;
  }

  std::vector<int64_t> valuesOf(ArrayRef<const Term *> Leaves) {
    Z3_model Model = Z3_solver_get_model(Z, Solver);
    Z3_model_inc_ref(Z, Model);
    std::vector<int64_t> Values;
    for (const Term *Leaf : Leaves) {
      Z3_ast Value = nullptr;
      uint64_t Bits = 0;
      Z3_model_eval(Z, Model, of(Leaf), /*model_completion=*/true, &Value);
      Z3_get_numeral_uint64(Z, Value, &Bits);
      Values.push_back(static_cast<int64_t>(Bits));
    }
    Z3_model_dec_ref(Z, Model);
    return Values;
  }

private:
  /// Of a soft constraint, from weakest to strongest. The last is never
  /// dropped.
  enum Strength : uint8_t { Unchanged, Small, Likely };

  void prefer(Strength How, Z3_ast Condition) {
    Z3_ast Name = Z3_mk_fresh_const(Z, "soft", Z3_mk_bool_sort(Z));
    Z3_solver_assert(Z, Solver, Z3_mk_implies(Z, Name, Condition));
    SoftConstraints.emplace_back(How, Name);
  }

  std::pair<Strength, Z3_ast> *weakestInCore() {
    Z3_ast_vector Core = Z3_solver_get_unsat_core(Z, Solver);
    Z3_ast_vector_inc_ref(Z, Core);
    std::pair<Strength, Z3_ast> *Weakest = nullptr;
    for (auto &Each : SoftConstraints)
      for (unsigned I = 0; I < Z3_ast_vector_size(Z, Core); ++I)
        if (Z3_ast_vector_get(Z, Core, I) == Each.second &&
            (!Weakest || Each.first < Weakest->first))
          Weakest = &Each;
    Z3_ast_vector_dec_ref(Z, Core);
    return Weakest;
  }

  Z3_ast number(int64_t Value) {
    return Z3_mk_int64(Z, Value, Z3_mk_bv_sort(Z, 64));
  }
  Z3_ast variable() { return Z3_mk_fresh_const(Z, "n", Z3_mk_bv_sort(Z, 64)); }
  Z3_ast holds(const Term *T) {
    return Z3_mk_not(Z, Z3_mk_eq(Z, of(T), number(0)));
  }
  Z3_ast bit(Z3_ast Condition) {
    return Z3_mk_ite(Z, Condition, number(1), number(0));
  }
  Z3_ast between(int64_t Low, Z3_ast Value, int64_t High) {
    return Z3_mk_bvule(Z, Z3_mk_bvsub(Z, Value, number(Low)),
                       number(High - Low));
  }
  Z3_ast cut(Z3_ast Value, IntType Type) {
    return Z3_mk_extract(Z, Type.Bits - 1, 0, Value);
  }
  Z3_ast extend(Z3_ast Value, IntType Type) {
    return (Type.Signed ? Z3_mk_sign_ext : Z3_mk_zero_ext)(Z, 64 - Type.Bits,
                                                           Value);
  }

  /// The variable for a leaf. Likely values are so small that indices do not
  /// overflow.
  Z3_ast leaf(const Term &T) {
    Z3_ast Value = variable();
    if (T.mentions(Term::Thread))
      return Value;
    const IntType Type = typeOf(T);
    Z3_ast IsUnchanged = Z3_mk_eq(Z, Value, number(Current(&T)));
    const auto OrUnchanged = [&](Z3_ast Condition) {
      return Z3_mk_or(Z, 2, std::array{IsUnchanged, Condition}.data());
    };
    Z3_solver_assert(
        Z, Solver,
        OrUnchanged(Z3_mk_eq(Z, Value, extend(cut(Value, Type), Type))));
    prefer(Unchanged, IsUnchanged);
    prefer(Small, OrUnchanged(between(1, Value, 4096)));
    prefer(Likely,
           OrUnchanged(between(MayBeNegative.contains(&T) ? -4096 : 0, Value,
                               T.is(Op::Special) ? 1 << 16 : 1 << 24)));
    return Value;
  }

  Z3_ast binary(const Term &T, Z3_ast L, Z3_ast R) {
    const IntType Type = T.type();
    const auto Typed = [&](auto Signed, auto Unsigned) {
      return (Type.Signed ? Signed : Unsigned)(Z, cut(L, Type), cut(R, Type));
    };
    switch (T.Kind) {
    case Op::Add:
      return Z3_mk_bvadd(Z, L, R);
    case Op::Sub:
      return Z3_mk_bvsub(Z, L, R);
    case Op::Mul:
      return Z3_mk_bvmul(Z, L, R);
    case Op::Shl:
      return Z3_mk_bvshl(Z, L, R);
    case Op::BitAnd:
      return Z3_mk_bvand(Z, L, R);
    case Op::BitOr:
      return Z3_mk_bvor(Z, L, R);
    case Op::BitXor:
      return Z3_mk_bvxor(Z, L, R);
    case Op::Div:
      return extend(Typed(Z3_mk_bvsdiv, Z3_mk_bvudiv), Type);
    case Op::Rem:
      return extend(Typed(Z3_mk_bvsrem, Z3_mk_bvurem), Type);
    case Op::Shr:
      return extend(Typed(Z3_mk_bvashr, Z3_mk_bvlshr), Type);
    case Op::Eq:
      return bit(Typed(Z3_mk_eq, Z3_mk_eq));
    case Op::Lt:
      return bit(Typed(Z3_mk_bvslt, Z3_mk_bvult));
    default: {
      Z3_ast IsLess = Typed(Z3_mk_bvslt, Z3_mk_bvult);
      return extend(cut(T.is(Op::Min) ? Z3_mk_ite(Z, IsLess, L, R)
                                      : Z3_mk_ite(Z, IsLess, R, L),
                        Type),
                    Type);
    }
    }
  }

  /// A product or quotient of two unknowns takes Z3 too long, so one operand is
  /// fixed at its current value. For its other values the result is
  /// unconstrained, which keeps Impossible sound.
  Z3_ast binary(const Term &T) {
    const bool Swaps =
        T.is(Op::Mul) && T.B->mentions(Term::Thread | Term::Block);
    const Term *Kept = Swaps ? T.B : T.A, *Fixed = Swaps ? T.A : T.B;
    if ((!T.is(Op::Mul) && !T.is(Op::Div) && !T.is(Op::Rem)) ||
        Fixed->is(Op::Const) || Fixed->mentions(Term::Thread))
      return binary(T, of(T.A), of(T.B));
    Z3_ast Now = number(Current(Fixed)), Result = variable();
    Z3_ast IsFixed = Z3_mk_eq(Z, of(Fixed), Now);
    Z3_solver_assert(
        Z, Solver,
        Z3_mk_implies(Z, IsFixed,
                      Z3_mk_eq(Z, Result, binary(T, of(Kept), Now))));
    prefer(Likely, IsFixed);
    return Result;
  }

  Z3_ast translate(const Term &T) {
    switch (T.Kind) {
    case Op::Const:
      return number(T.value());
    case Op::Not:
      return bit(Z3_mk_not(Z, holds(T.A)));
    case Op::And:
    case Op::Or:
      return bit((T.is(Op::And) ? Z3_mk_and : Z3_mk_or)(
          Z, 2, std::array{holds(T.A), holds(T.B)}.data()));
    case Op::Select: {
      const std::array Parts = {holds(T.A), of(T.B), of(T.C)};
      return Z3_mk_ite(Z, Parts[0], Parts[1], Parts[2]);
    }
    case Op::Cast:
      return extend(cut(of(T.A), T.type()), T.type());
    default:
      return T.isBinary() ? binary(T) : leaf(T);
    }
  }

  Z3_ast of(const Term *T) {
    if (Z3_ast Old = Known.lookup(T))
      return Old;
    Z3_ast New = translate(*T);
    return Known[T] = New;
  }

  llvm::function_ref<int64_t(const Term *)> Current;
  Z3_context Z;
  Z3_solver Solver;
  llvm::DenseMap<const Term *, Z3_ast> Known;
  /// The `axis` of `axis == -1` or `axis < 0`. No other size is negative.
  llvm::DenseSet<const Term *> MayBeNegative;
  SmallVector<std::pair<Strength, Z3_ast>> SoftConstraints;
};

} // namespace

/// A cache key that is equal for queries which differ only in the names of
/// their leaves. Adds the leaves to Leaves.
static std::vector<int64_t>
keyOf(ArrayRef<const Term *> Conditions,
      llvm::function_ref<int64_t(const Term *)> Current,
      SmallVectorImpl<const Term *> &Leaves) {
  std::vector<int64_t> Key;
  llvm::DenseMap<const Term *, int64_t> Numbers;
  const auto Add = [&](IntType Type) {
    Key.insert(Key.end(), {Type.Bits, Type.Signed});
  };
  for (SmallVector<const Term *> Work(Conditions); !Work.empty();) {
    const Term *T = Work.pop_back_val();
    const auto [Entry, IsNew] = Numbers.try_emplace(T, Numbers.size());
    Key.push_back(Entry->second);
    if (!T || !IsNew)
      continue;
    Key.insert(Key.end(), {static_cast<int64_t>(T->Kind), T->Mentions});
    if (T->isOperator()) {
      Add(T->isBinary() || T->is(Op::Cast) ? T->type() : IntType());
      Work.append({T->A, T->B, T->C});
      continue;
    }
    Add(typeOf(*T));
    Key.push_back(T->mentions(Term::Thread) ? 0 : Current(T));
    Leaves.push_back(T);
  }
  return Key;
}

// Answers are cached, as the instances of a template mostly ask the same.
Solution solve(ArrayRef<const Term *> Conditions,
               llvm::function_ref<int64_t(const Term *)> Current) {
  constexpr size_t MaxAnswers = 1024;
  static thread_local std::map<
      std::vector<int64_t>, std::pair<Solution::Outcomes, std::vector<int64_t>>>
      Answers;
  if (Answers.size() == MaxAnswers)
    Answers.clear();
  SmallVector<const Term *> Leaves;
  const auto [Entry, IsNew] =
      Answers.try_emplace(keyOf(Conditions, Current, Leaves));
  llvm::erase_if(Leaves, [](const Term *T) { return T->is(Op::Const); });
  auto &[Outcome, Values] = Entry->second;
  if (IsNew) {
    Query Question(Current);
    Question.require(Conditions);
    Outcome = Question.answer();
    if (Outcome == Solution::Found)
      Values = Question.valuesOf(Leaves);
  }
  Solution Result{Outcome};
  for (const auto [Leaf, Value] : llvm::zip(Leaves, Values))
    Result.Values.emplace_back(Leaf, Value);
  return Result;
}

} // namespace cudatidy
