#include "obligations/Arithmetic.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

namespace cudatidy {

std::optional<int64_t> constantOf(const z3::expr &Value) {
  int64_t Number = 0;
  return Value.simplify().is_numeral_i64(Number) ? std::optional(Number)
                                                 : std::nullopt;
}

z3::expr Arithmetic::unknown(const std::string &Name,
                             const std::vector<z3::expr> &Arguments) {
  z3::sort_vector Sorts(Z);
  z3::expr_vector Given(Z);
  for (const z3::expr &Each : Arguments) {
    Sorts.push_back(Z.int_sort());
    Given.push_back(Each);
  }
  return Z.function(Name.c_str(), Sorts, Z.int_sort())(Given);
}

void Arithmetic::addFactors(const z3::expr &Value, int64_t &Constant,
                            Monomial &Into) {
  int64_t Own = 0, Next = 0;
  const bool IsScaled = Value.is_app() &&
                        Value.decl().decl_kind() == Z3_OP_MUL &&
                        Value.num_args() == 2;
  if (Value.is_numeral_i64(Own) && !llvm::MulOverflow(Constant, Own, Next)) {
    Constant = Next;
  } else if (IsScaled) {
    addFactors(Value.arg(0), Constant, Into);
    addFactors(Value.arg(1), Constant, Into);
  } else if (const auto Known = MonomialById.find(Value.id());
             Known != MonomialById.end()) {
    llvm::append_range(Into, Known->second);
  } else {
    const auto [Entry, IsNew] =
        FactorById.try_emplace(Value.id(), Factors.size());
    if (IsNew)
      Factors.push_back(Value);
    Into.push_back(Entry->second);
  }
}

z3::expr Arithmetic::product(const Monomial &Whole) {
  if (Whole.size() < 2)
    return Whole.empty() ? number(1) : Factors[Whole.front()];
  const auto [Entry, IsNew] = Variables.try_emplace(
      Whole, unknown("product" + std::to_string(Products.size())));
  if (IsNew) {
    MonomialById.try_emplace(Entry->second.id(), Whole);
    Products.push_back(Whole);
  }
  return Entry->second;
}

z3::expr Arithmetic::times(const z3::expr &A, const z3::expr &B) {
  int64_t Constant = 1;
  Monomial Whole;
  addFactors(A.simplify(), Constant, Whole);
  addFactors(B.simplify(), Constant, Whole);
  llvm::sort(Whole);
  return Constant == 0 ? number(0) : number(Constant) * product(Whole);
}

z3::expr Arithmetic::quotient(const z3::expr &A, const z3::expr &B) {
  if (const std::optional<int64_t> By = constantOf(B); By > 0)
    return z3::ite(A >= 0, A / number(*By), -(-A / number(*By)));
  const z3::expr Result = unknown("quotient", {A.simplify(), B.simplify()}),
                 Rest = A - times(Result, B);
  assume(z3::implies(B > 0 && A >= 0,
                     Result >= 0 && Result <= A && Rest >= 0 && Rest < B));
  assume(z3::implies(B > 0 && A < 0,
                     Result <= 0 && Result >= A && Rest <= 0 && Rest > -B));
  return Result;
}

z3::expr Arithmetic::remainder(const z3::expr &A, const z3::expr &B) {
  return A - times(quotient(A, B), B);
}

z3::expr Arithmetic::bitAnd(const z3::expr &A, const z3::expr &B) {
  const std::optional<int64_t> Mask = constantOf(B);
  if (!Mask && constantOf(A))
    return bitAnd(B, A);
  if (!Mask) {
    const z3::expr Result = unknown("and", {A, B});
    for (const z3::expr &Each : {A, B})
      assume(z3::implies(Each >= 0, Result >= 0 && Result <= Each));
    return Result;
  }
  if (*Mask < 0)
    return A - bitAnd(A, number(~*Mask));
  z3::expr Sum = number(0);
  for (auto Left = static_cast<uint64_t>(*Mask); Left != 0;) {
    const uint64_t Low = Left & -Left, High = (Left + Low) & ~Left;
    Sum = Sum + z3::mod(A, Z.int_val(High)) - z3::mod(A, Z.int_val(Low));
    Left &= ~(High - 1);
  }
  return Sum;
}

z3::expr Arithmetic::power(const z3::expr &Exponent) {
  const z3::expr Result = unknown("power", {Exponent});
  for (int Each = 0; Each < 32; ++Each)
    assume(z3::implies(Exponent == Each, Result == number(int64_t{1} << Each)));
  return Result;
}

z3::expr Arithmetic::fits(const z3::expr &Value, IntType Type) const {
  return Type.Signed
             ? Value >= number(llvm::minIntN(Type.Bits)) &&
                   Value <= number(llvm::maxIntN(Type.Bits))
             : Value >= 0 && Value <= Z.int_val(llvm::maxUIntN(Type.Bits));
}

z3::expr Arithmetic::wrap(const z3::expr &Value, IntType Type) const {
  const z3::expr Least = number(Type.Signed ? llvm::minIntN(Type.Bits) : 0),
                 Count = (Z.int_val(llvm::maxUIntN(Type.Bits)) + 1).simplify();
  return z3::ite(fits(Value, Type), Value,
                 z3::mod(Value - Least, Count) + Least)
      .simplify();
}

/// Adds monotonicity lemmas for two products with a common factor.
void Arithmetic::relate(const Monomial &A, const Monomial &B) {
  Monomial Common, OfA, OfB;
  std::set_intersection(A.begin(), A.end(), B.begin(), B.end(),
                        std::back_inserter(Common));
  std::set_difference(A.begin(), A.end(), B.begin(), B.end(),
                      std::back_inserter(OfA));
  std::set_difference(B.begin(), B.end(), A.begin(), A.end(),
                      std::back_inserter(OfB));
  const z3::expr First = product(A), Second = product(B);
  if (!Common.empty()) {
    const z3::expr Unit = product(Common), X = product(OfA), Y = product(OfB);
    assume(z3::implies(X == Y, First == Second));
    assume(z3::implies(Unit >= 0 && X < Y, First + Unit <= Second));
    assume(z3::implies(Unit >= 0 && Y < X, Second + Unit <= First));
  }
}

/// Adds lemmas that bound a product where one factor is 0, 1, greater or
/// negative.
void Arithmetic::bound(const Monomial &Whole) {
  const z3::expr Own = product(Whole);
  for (size_t Index = 0; Index < Whole.size(); ++Index) {
    Monomial Others = Whole;
    Others.erase(Others.begin() + static_cast<ptrdiff_t>(Index));
    const z3::expr One = Factors[Whole[Index]], Rest = product(Others);
    assume(z3::implies(One == 0, Own == 0));
    assume(z3::implies(One == 1, Own == Rest));
    assume(z3::implies(One > 1 && Rest >= 0, Own >= 2 * Rest));
    assume(z3::implies(One < 0 && Rest >= 0, Own <= -Rest));
  }
}

z3::check_result Arithmetic::allows(const z3::expr &Condition) {
  constexpr int64_t StepsToAsk = 2000;
  if (Budget.LeftToEncode < 0)
    return z3::unknown;
  if (Condition.simplify().is_false())
    return z3::unsat;
  if (Budget.Left <= 0)
    return z3::unknown;
  // A lemma may introduce new products. Those past the limit get no lemmas.
  for (size_t Index = 0; Index < std::min(Products.size(), Budget.MaxProducts);
       ++Index) {
    const Monomial Own = Products[Index];
    bound(Own);
    for (size_t Earlier = 0; Earlier < Index; ++Earlier)
      relate(Monomial(Products[Earlier]), Own);
  }
  const z3::expr Question = z3::mk_and(Facts) && Condition;
  const auto [Known, IsNew] =
      Budget.Answers.try_emplace(Question.id(), Question, z3::unknown);
  if (IsNew) {
    z3::solver Solver(Z, z3::solver::simple());
    Solver.set("rlimit", static_cast<unsigned>(Budget.ForOneQuestion));
    Solver.add(Question);
    Known->second.second = Solver.check();
    Budget.Left -= stepsOf(Solver) + StepsToAsk;
  }
  return Known->second.second;
}

/// The steps that Z3 has taken since the last call.
int64_t Arithmetic::stepsOf(const z3::solver &Solver) {
  const z3::stats Used = Solver.statistics();
  for (unsigned Index = 0; Index < Used.size(); ++Index)
    if (Used.key(Index) == "rlimit count" && Used.is_uint(Index))
      return Used.uint_value(Index) -
             std::exchange(Budget.Counted, Used.uint_value(Index));
  return 0;
}

std::optional<z3::model> Arithmetic::realise(const z3::expr &Condition,
                                             const z3::expr_vector &Sizes) {
  constexpr unsigned MaxRounds = 6, StepsOfRound = 50000;
  z3::solver Solver(Z, z3::solver::simple());
  Solver.set("rlimit", StepsOfRound);
  Solver.add(Facts);
  Solver.add(Condition);
  std::optional<z3::model> Found;
  for (unsigned Round = 0;
       !Found && Round < MaxRounds && Solver.check() == z3::sat; ++Round) {
    const z3::model Numbers = Solver.get_model();
    Found = Numbers;
    for (const z3::expr &Each : Sizes)
      Solver.add(Each == Numbers.eval(Each, true));
    // Refine each product that the model has wrong: make it exact whenever all
    // factors but one keep their current values.
    for (const Monomial &Whole : Products) {
      z3::expr_vector Exact(Z);
      for (size_t Free = 0; Free < Whole.size(); ++Free) {
        z3::expr AreFixed = Z.bool_val(true), Own = Factors[Whole[Free]];
        for (const auto [Index, Factor] : llvm::enumerate(Whole))
          if (Index != Free) {
            const z3::expr Now = Numbers.eval(Factors[Factor], true);
            AreFixed = AreFixed && Factors[Factor] == Now;
            Own = Now * Own;
          }
        Exact.push_back(z3::implies(AreFixed, product(Whole) == Own));
      }
      if (!Numbers.eval(Exact[0], true).is_true()) {
        Solver.add(Exact);
        Found.reset();
      }
    }
  }
  stepsOf(Solver); // Not charged to the proof budget.
  return Found;
}

} // namespace cudatidy
