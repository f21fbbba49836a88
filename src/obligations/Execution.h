// A launch with symbolic sizes, and symbolic threads in it. Each term becomes
// an integer for Z3. What is not modelled becomes a value of which nothing is
// known, so every real execution is among the solutions.
#ifndef CUDA_TIDY_OBLIGATIONS_EXECUTION_H
#define CUDA_TIDY_OBLIGATIONS_EXECUTION_H

#include "launch/Contexts.h"
#include "obligations/Arithmetic.h"
#include "obligations/Obstacle.h"
#include "values/Uniformity.h"

namespace cudatidy {

/// What a proof may take for granted where the launch leaves it open.
struct Premises {
  /// No integer that the host gives is negative.
  bool HasNaturalSizes = false;
  /// The size of the block and of the grid on each axis, or 0.
  Triple Block = {}, Grid = {};
};

/// What the steps of one proof note on their way.
struct Notes {
  /// If set, each step is printed there.
  llvm::raw_ostream *Log = nullptr;
  bool WantsExample = false;
  /// For the step that has failed.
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
  Effort &Budget;
  Notes &Taken;
  Premises Given = {};
};

/// The memory that an address leads into.
struct Target {
  /// Equal for addresses in one object. Null for the dynamic shared memory.
  const Term *Object;
  /// The same as the kernel names it.
  const Term *Base;
  bool IsShared;
};

/// Nothing if the object is not known, or is one of several.
std::optional<Target> targetOf(const Term *Address, const Subject &In);

/// The loops around a place, outermost first.
SmallVector<const Loop *> loopsAround(const Guard *Path);

/// One thread, in one iteration of each loop around it.
struct ThreadAt {
  std::vector<z3::expr> Thread, Block;
  SmallVector<const Loop *> Loops = {};
  /// Counted from 0.
  std::vector<z3::expr> Iterations = {};
  std::map<const Term *, z3::expr> Known = {};

  /// The same thread elsewhere. It is in the first iteration of each new loop.
  ThreadAt at(const Guard *Path) const;
  /// This thread, in the iterations of another.
  ThreadAt beside(const ThreadAt &Other) const {
    return {Thread, Block, Other.Loops, Other.Iterations};
  }
};

class Execution : public Arithmetic {
public:
  explicit Execution(const Subject &In);

  /// Any thread of the launch, or of another's block, in any iterations.
  ThreadAt anyThread(const Guard *Path, const ThreadAt *InBlockOf = nullptr);
  z3::expr exists(const ThreadAt &Who) const;
  z3::expr rankOf(const ThreadAt &Who);
  z3::expr threadsOfBlock();
  z3::expr areOne(const ThreadAt &A, const ThreadAt &B) const;

  z3::expr value(const Term *T, ThreadAt &Who);
  z3::expr holds(const Term *Condition, ThreadAt &Who);
  /// The conditions of the guards from Path outwards.
  z3::expr passes(const Guard *Path, ThreadAt &Who);
  /// In bytes, from the start of the address's Target.
  z3::expr offset(const Term *Address, ThreadAt &Who);
  z3::expr hostValue(const Term *T) { return value(T, Host); }

  /// What a variable that each iteration adds to gains in one; else null.
  const Term *stepOf(const Term *Variable) const;

  /// One step of a proof: nothing if the Breach cannot happen, and else the
  /// Danger that it stands for.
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
  /// Z3 reuses the numbers of freed expressions, and its search depends on
  /// them. These are freed last and in order, not by the addresses of their
  /// terms.
  std::vector<z3::expr> Translated;
  InHostTerms Bound;
  ThreadAt Host;
  std::vector<z3::expr> BlockSize, GridSize;
  llvm::DenseMap<const void *, unsigned> Names;
  unsigned Threads = 0;
  /// What a Counterexample gives numbers to.
  std::vector<std::pair<const Term *, z3::expr>> HostValues;
  std::vector<std::vector<z3::expr>> Blocks;
};

} // namespace cudatidy

#endif
