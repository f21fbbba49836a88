// The role and the known constraints of each value that a launch leaves free.
//
// A free value is a non-constant leaf of the host's terms, such as a parameter
// of the outermost caller.
#ifndef CUDA_TIDY_SEARCH_PROVENANCE_H
#define CUDA_TIDY_SEARCH_PROVENANCE_H

#include "exec/Plan.h"
#include "launch/Contexts.h"
#include "search/Solver.h"
#include "values/Range.h"

namespace cudatidy {

struct FreeValue {
  enum Roles : uint8_t {
    /// It only scales or moves addresses, as the pitch of a row does.
    Stride,
    /// It bounds a loop, a test or the grid, or it divides.
    Extent,
    /// It is the size of the block or of the grid on an Axis, and nothing else.
    BlockSize,
    GridSize,
    /// It is the lane mask of a warp operation.
    Mask,
    /// It splits an index, as in `i >> bits` and `i & mask`.
    Shift,
    LowBits,
    /// A bool, an enumerator, a pointer or a real number.
    Choice,
  };

  Roles Role = Stride;
  unsigned Axis = 0;
  /// The range that the host's tests accept.
  Range Accepted = {};
  /// The values that a table or `n == 32 || n == 64` lists.
  SmallVector<int64_t, 0> Listed = {};
  /// The code provides for every multiple of this, by rounding the grid up or
  /// by guarding the tail: 1 for `if (i < n)`, and 4 for `if (4 * i < n)`. Zero
  /// if it does neither. A loop's bound shows nothing.
  int64_t ProvidedStep = 0;
  /// Whether the host tests it with a function that is not followed.
  bool IsTestedUnseen = false;
  /// Whether the host computes it in a way that is not followed, and so may
  /// round it.
  bool IsComputed = false;

  bool isProvidedFor() const { return ProvidedStep != 0; }
};

/// One launch of a kernel, with all the values that it leaves free.
class LaunchSpace {
public:
  LaunchSpace(const Plan &Code, const LaunchContext &Context, Terms &Pool);

  /// A kernel's condition in the host's terms, in the first iteration of each
  /// loop and for a thread at this Position. Null if it depends on data.
  const Term *inThread(const Term *Condition,
                       const std::array<const Term *, 3> &Position,
                       bool InLastBlock = false);
  const Term *inFirstThread(const Term *Condition) {
    return inThread(Condition, First);
  }
  const Term *inLastThread(const Term *Condition, bool InLastBlock = false) {
    return inThread(Condition, Last, InLastBlock);
  }

  /// The kernel parameter that receives a host value, or null.
  const Term *parameterFor(const Term *OfHost);
  /// The name of that parameter, or else the host's expression if it is short;
  /// else empty.
  std::string nameOf(const Term *OfHost);
  /// Where the grid size is free: the kernel arguments that size a buffer, but
  /// that the kernel never uses.
  SmallVector<const Term *> untestedCounts();

  bool has(FreeValue::Roles Role) const;
  /// Whether the kernel's run depends on a leaf.
  bool isUsed(const Term *Leaf) const { return Used.contains(Leaf); }
  /// Whether the block size is unconstrained: no launch is visible, or an
  /// unseen caller chooses it.
  bool isBlockGuessed() const;

  const Trace &Of;
  const LaunchContext &Context;
  Terms &Pool;
  const std::vector<ItemBound> &Items;
  InHostTerms Bound;
  llvm::MapVector<const Term *, FreeValue> Values;
  /// Soft constraints for a representative run, which hold if larger sizes can
  /// satisfy them: two blocks, two iterations, and no idle thread.
  std::vector<const Term *> SoftConstraints;
  /// Preconditions: the kernel's assertions, and that its pointers are not
  /// null.
  std::vector<const Term *> Assertions;
  /// Caches whether the host's conditions are satisfiable, and the values that
  /// the solver chose for them.
  std::optional<Solution> Solved;
  /// For each axis, whether the kernel reads blockIdx.
  std::array<bool, 3> UsesBlock = {};
  bool UsesCluster = false, UsesThread = false;

private:
  void mark(const Term *OfHost, llvm::function_ref<void(FreeValue &)> Change);
  void markInputs(const Term *OfKernel,
                  llvm::function_ref<void(FreeValue &)> Change);
  void readKernel(const Plan &Code);
  void readLaunch();
  void accept(const Term *Condition, bool Holds);
  void prefer(const Term *Condition);
  void addWishes(const Plan &Code);

  std::array<const Term *, 3> First, Last;
  llvm::DenseSet<const Term *> Used;
};

} // namespace cudatidy

#endif
