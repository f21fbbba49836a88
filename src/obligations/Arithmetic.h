// One Z3 query over unbounded integers. Each product of unknowns becomes a
// fresh variable, related to the others by lemmas such as "if a < b, then a * n
// + n <= b * n". So the query stays linear, and unsat holds for the true
// products too.
#ifndef CUDA_TIDY_OBLIGATIONS_ARITHMETIC_H
#define CUDA_TIDY_OBLIGATIONS_ARITHMETIC_H

#include "ir/Number.h"

#include <map>
#include <set>
#include <vector>
#include <z3++.h>

namespace cudatidy {

/// The Z3 context, budget and cache that the queries about one kernel share.
struct SolverBudget {
  z3::context Z;
  /// In Z3's own count of steps, which is the same on every machine.
  int64_t Left = 0, ForOneQuestion = 0;
  /// What is left for encoding terms, which Z3 does not count. Once it is
  /// negative, no query has an answer.
  int64_t LeftToEncode = 0;
  /// How many products one question may have.
  size_t MaxProducts = 0;
  int64_t Counted = 0;
  /// By the id of a query, which is kept alive beside its answer. Arrays with
  /// the same index, and launches of the same shape, give equal queries.
  std::map<unsigned, std::pair<z3::expr, z3::check_result>> Answers;
};

class Arithmetic {
public:
  explicit Arithmetic(SolverBudget &Budget)
      : Z(Budget.Z), Budget(Budget), Facts(Z) {}

  z3::expr number(int64_t Value) const { return Z.int_val(Value); }
  /// An uninterpreted function: equal names and arguments give equal values.
  z3::expr unknown(const std::string &Name,
                   const std::vector<z3::expr> &Arguments = {});

  z3::expr times(const z3::expr &A, const z3::expr &B);
  /// Division truncates towards zero, as in C++.
  z3::expr quotient(const z3::expr &A, const z3::expr &B);
  z3::expr remainder(const z3::expr &A, const z3::expr &B);
  z3::expr bitAnd(const z3::expr &A, const z3::expr &B);
  /// 2^Exponent, for an exponent below the width of a type.
  z3::expr power(const z3::expr &Exponent);
  z3::expr wrap(const z3::expr &Value, IntType Type) const;
  z3::expr fits(const z3::expr &Value, IntType Type) const;

  void assume(const z3::expr &Fact) { Facts.push_back(Fact); }
  /// Checks a condition: unsat if the facts exclude it, and unknown if the
  /// budget runs out.
  z3::check_result allows(const z3::expr &Condition);

  /// A model of the facts and a satisfiable condition in which the products are
  /// exact. The Sizes keep their values from the first model, which makes most
  /// products linear. Nothing if none is found in a few rounds.
  std::optional<z3::model> realise(const z3::expr &Condition,
                                   const z3::expr_vector &Sizes);

  z3::context &Z;

private:
  /// The sorted indices into Factors of a product's factors.
  using Monomial = std::vector<unsigned>;

  void addFactors(const z3::expr &Value, int64_t &Constant, Monomial &Into);
  z3::expr product(const Monomial &Factors);
  void relate(const Monomial &A, const Monomial &B);
  void bound(const Monomial &Whole);
  int64_t stepsOf(const z3::solver &Solver);

  SolverBudget &Budget;
  z3::expr_vector Facts;
  /// Factors are numbered in the order in which they are met.
  std::vector<z3::expr> Factors;
  std::map<unsigned, unsigned> FactorById;
  std::map<Monomial, z3::expr> Variables;
  std::map<unsigned, Monomial> MonomialById;
  std::vector<Monomial> Products;
};

/// Nothing unless it is a constant.
std::optional<int64_t> constantOf(const z3::expr &Value);

} // namespace cudatidy

#endif
