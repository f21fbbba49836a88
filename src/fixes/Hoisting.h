// Moves declarations out of branches and loops.
#ifndef CUDA_TIDY_FIXES_HOISTING_H
#define CUDA_TIDY_FIXES_HOISTING_H

#include "fixes/Lines.h"

namespace cudatidy {

class Uses;

/// The statement of a function's body that contains another.
const Stmt *topLevelStatement(const Stmt &Inner, const FunctionDecl &Function,
                              const Uses &In);

/// Moves the declarations, which come in source order, to just before Target,
/// a statement in a block. Leaves out each one whose name could clash, whose
/// value could change, or whose initialiser could fault or depends on one left
/// out. Moved says which were taken.
Fix hoist(ArrayRef<const VarDecl *> Variables, const Stmt &Target,
          const FunctionDecl &Function, const Uses &In,
          SmallVectorImpl<const VarDecl *> &Moved);

} // namespace cudatidy

#endif
