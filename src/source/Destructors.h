// The project's destructors that run when an object's life ends.
#ifndef CUDA_TIDY_SOURCE_DESTRUCTORS_H
#define CUDA_TIDY_SOURCE_DESTRUCTORS_H

#include "cuda/Clang.h"
#include "llvm/ADT/SmallVector.h"

namespace cudatidy {

struct Destruction {
  const CXXDestructorDecl *Destructor;
  /// The members that lead from the whole object to the one that is destroyed.
  SmallVector<const FieldDecl *, 2> Members;
};

/// The class's own, then those of its members and its bases. Arrays have none.
SmallVector<Destruction, 1> destructionsOf(QualType Type);

} // namespace cudatidy

#endif
