// Pointer origins: the object that an address points into, and how far.
#ifndef CUDA_TIDY_VALUES_ORIGIN_H
#define CUDA_TIDY_VALUES_ORIGIN_H

#include "ir/Term.h"

namespace cudatidy {

/// The address that remains without fields, subscripts and pointer arithmetic.
/// A pointer that a loop advances has the base of its first value.
const Term *baseOf(const Term *Address);

/// The variable that an address points into, if it is one.
const Symbol *variableAt(const Term *Address);

/// Whether an address, on every path to it, is one in shared memory.
bool pointsToShared(const Term *Address);

/// Whether a value is the same for a whole launch, and up to the host: an
/// argument, a part of one, or a field or global that is only loaded.
bool isInput(const Term &T);

/// The parameter, field or global that an input is; null if it is unknown.
const Symbol *declarationOf(const Term &Input);

/// Whether each thread loads a part of an address for itself.
bool isScattered(const Term *Address);

/// Whether a base is a local variable or a temporary.
bool isPrivateBase(const Term *Base);

/// A constant plus multiples of other terms.
struct LinearForm {
  int64_t Constant = 0;
  SmallVector<std::pair<const Term *, int64_t>, 4> Multiples;

  void add(const Term *Value, int64_t Factor = 1);
  /// Rewrites `(i + 1) * n` as `i * n + n`, where `i * n` is a part too.
  void mergeProducts();
  bool isConstant() const { return Multiples.empty(); }
  const Term *toTerm(Terms &Pool) const;
};

/// The parts of a condition that must all hold.
SmallVector<const Term *> conjunctsOf(const Term *Condition, Terms &Pool);

struct Origin {
  /// Unlike with baseOf, a pointer that a loop changes is a base of its own.
  const Term *Base;
  /// In bytes.
  const Term *Offset;
};

Origin originOf(const Term *Address, Terms &Pool);

} // namespace cudatidy

#endif
