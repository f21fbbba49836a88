// What the program shows of each value that a launch leaves free.
//
// A free value is a leaf of the host's terms, such as a parameter of the
// outermost caller. The fixed ones are constants there.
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
    /// The lanes of a warp operation.
    Mask,
    /// It splits an index, as in `i >> bits` and `i & mask`.
    Shift,
    LowBits,
    /// A bool, an enumerator, a pointer or a real number.
    Choice,
  };

  Roles Role = Stride;
  unsigned Axis = 0;
  /// What the host's tests accept.
  Range Accepted = {};
  /// The values that a table or `n == 32 || n == 64` lists.
  SmallVector<int64_t, 0> Listed = {};
  /// Whether the code provides for any remainder of it: the grid is rounded up,
  /// or a test guards the tail. A loop's bound shows nothing.
  bool IsProvidedFor = false;
  /// Whether the host tests it in a way that cannot be read.
  bool IsTestedUnseen = false;
  /// Whether the host computes it in a way that is not followed, and so may
  /// round it.
  bool IsComputed = false;
};

/// One launch of a kernel, with all the values that it leaves free.
class LaunchSpace {
public:
  LaunchSpace(const Plan &Code, const LaunchContext &Context, Terms &Pool);

  /// A kernel's condition in the host's terms, in the first iteration of each
  /// loop and for a thread at this Position. Null if data has a say in it.
  const Term *inThread(const Term *Condition,
                       const std::array<const Term *, 3> &Position,
                       bool InLastBlock = false);
  const Term *inFirstThread(const Term *Condition) {
    return inThread(Condition, First);
  }
  const Term *inLastThread(const Term *Condition, bool InLastBlock = false) {
    return inThread(Condition, Last, InLastBlock);
  }

  /// The kernel's parameter that is given a value of the host's, or null.
  const Term *parameterFor(const Term *OfHost);
  /// That parameter's name, or else a short one of the host's; empty if there
  /// is none.
  std::string nameOf(const Term *OfHost);
  /// The free values that size a buffer, and that the kernel is given and never
  /// uses, although its grid is free.
  SmallVector<const Term *> untestedCounts();

  bool has(FreeValue::Roles Role) const;
  /// Whether the kernel's run depends on a leaf.
  bool isUsed(const Term *Leaf) const { return Used.contains(Leaf); }
  /// Whether nothing fixes the block: no launch is visible, or a caller chooses
  /// it.
  bool isBlockGuessed() const;

  const Trace &Of;
  const LaunchContext &Context;
  Terms &Pool;
  const std::vector<ItemBound> &Items;
  InHostTerms Bound;
  llvm::MapVector<const Term *, FreeValue> Values;
  /// What makes a run worth its name, if sizes can be raised until it holds:
  /// two blocks, two iterations, and no idle thread.
  std::vector<const Term *> Wishes;
  /// What must hold: the kernel's assertions, and that its pointers are not
  /// null.
  std::vector<const Term *> Assertions;
  /// Whether the host's tests can be met, once that is known, and the values
  /// that had to move for it.
  std::optional<Solution> Solved;
  /// For each axis, whether the kernel asks for its block's index.
  std::array<bool, 3> UsesBlock = {};
  bool UsesCluster = false, UsesThread = false;

private:
  void mark(const Term *OfHost, llvm::function_ref<void(FreeValue &)> Change);
  void markInputs(const Term *OfKernel,
                  llvm::function_ref<void(FreeValue &)> Change);
  void readKernel(const Plan &Code);
  void readLaunch();
  void accept(const Term *Condition, bool Holds);
  void wish(const Term *Condition);
  void addWishes(const Plan &Code);

  std::array<const Term *, 3> First, Last;
  llvm::DenseSet<const Term *> Used;
};

} // namespace cudatidy

#endif
