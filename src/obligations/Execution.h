// Encodes a launch with symbolic sizes and threads for Z3. Each term becomes an
// integer. What is not modelled becomes an unconstrained value, so every real
// execution is among the solutions.
#ifndef CUDA_TIDY_OBLIGATIONS_EXECUTION_H
#define CUDA_TIDY_OBLIGATIONS_EXECUTION_H

#include "launch/Contexts.h"
#include "obligations/Arithmetic.h"
#include "obligations/Obstacle.h"
#include "values/Uniformity.h"

namespace cudatidy {

/// What a proof may assume where the launch leaves it unconstrained.
struct Premises {
  /// No integer from the host is negative.
  bool HasNaturalSizes = false;
  /// The size of the block and of the grid on each axis, or 0.
  Triple Block = {}, Grid = {};
};

/// The log and the by-products of one proof.
struct Notes {
  /// If set, each step is printed there.
  llvm::raw_ostream *Log = nullptr;
  bool WantsExample = false;
  /// The counterexample of the step that has failed.
  std::optional<Counterexample> Example = {};
  /// Whether a step has computed with unbounded integers.
  bool HasArithmetic = false;
};

/// A kernel in one of its launches.
struct Subject {
  const Trace &Of;
  const LaunchContext &Context;
  Uniformity &Facts;
  Terms &Pool;
  SolverBudget &Budget;
  Notes &Taken;
  Premises Given = {};
};

/// The object that an address points into.
struct Target {
  /// Equal for addresses in one object. Null for the dynamic shared memory.
  const Term *Object;
  /// That object's base address, in the kernel's terms.
  const Term *Base;
  bool IsShared;
};

/// Nothing if the object is not known, or is one of several.
std::optional<Target> targetOf(const Term *Address, const Subject &In);

/// The loops on a path, outermost first.
SmallVector<const Loop *> loopsAround(const Guard *Path);

/// One thread, in one iteration of each loop around it.
struct ThreadAt {
  std::vector<z3::expr> Thread, Block;
  SmallVector<const Loop *> Loops = {};
  /// For each loop, counted from 0.
  std::vector<z3::expr> Iterations = {};
  std::map<const Term *, z3::expr> Known = {};

  /// The same thread on another path, in the first iteration of each new loop.
  ThreadAt at(const Guard *Path) const;
  /// This thread, in the iterations of another.
  ThreadAt beside(const ThreadAt &Other) const {
    return {Thread, Block, Other.Loops, Other.Iterations};
  }
};

class Execution : public Arithmetic {
public:
  explicit Execution(const Subject &In);

  /// A symbolic thread of the launch, or of another's block, in arbitrary
  /// iterations.
  ThreadAt anyThread(const Guard *Path, const ThreadAt *InBlockOf = nullptr);
  z3::expr exists(const ThreadAt &Who) const;
  z3::expr rankOf(const ThreadAt &Who);
  z3::expr threadsOfBlock();
  z3::expr areOne(const ThreadAt &A, const ThreadAt &B) const;

  z3::expr value(const Term *T, ThreadAt &Who);
  z3::expr holds(const Term *Condition, ThreadAt &Who);
  /// The path condition: the conjunction of the guards from Path outwards.
  z3::expr passes(const Guard *Path, ThreadAt &Who);
  /// In bytes, from the start of the address's Target.
  z3::expr offset(const Term *Address, ThreadAt &Who);
  z3::expr hostValue(const Term *T) { return value(T, Host); }

  /// The step of an induction variable; null for any other variable.
  const Term *stepOf(const Term *Variable) const;

  /// One step of a proof: nothing if Breach is unsatisfiable, and else the
  /// obstacle Danger.
  std::optional<Obstacle> rulesOut(const z3::expr &Breach, Obstacle Danger);

  /// The sums, products and counters that have been taken as unbounded.
  std::vector<z3::expr> Unbounded;

private:
  z3::expr translate(const Term &T, ThreadAt &Who);
  z3::expr operate(const Term &T, ThreadAt &Who);
  z3::expr typed(const Term *Operand, IntType Type, ThreadAt &Who);
  z3::expr special(Register Which, ThreadAt &Who);
  z3::expr counter(const Term &T, ThreadAt &Who);
  z3::expr arbitrary(const Term &T, ThreadAt &Who);
  z3::expr loaded(const Term &T, ThreadAt &Who);
  z3::expr iterationIn(const Loop &L, const ThreadAt &Who) const;
  bool isReadOnly(const Term *Address) const;
  bool isGiven(const Term &T) const;
  bool growsWithSizes(const Term *T, bool IsOfHost);
  std::string nameOf(const void *Entity);
  void assumeLaunch();
  std::optional<Counterexample> exampleOf(const z3::expr &Breach);

  const Subject &In;
  /// Z3 reuses the ids of freed expressions, and its search depends on ids. For
  /// determinism this keeps expressions alive and frees them in order, and not
  /// by the addresses of their terms.
  std::vector<z3::expr> Translated;
  InHostTerms Bound;
  ThreadAt Host;
  std::vector<z3::expr> BlockSize, GridSize;
  llvm::DenseMap<const void *, unsigned> Names;
  unsigned Threads = 0;
  /// The expressions that a Counterexample gives values to.
  std::vector<std::pair<const Term *, z3::expr>> HostValues;
  std::vector<std::vector<z3::expr>> Blocks;
};

} // namespace cudatidy

#endif
