// The names by which the files of a program know each other's declarations.
#ifndef CUDA_TIDY_SOURCE_LINKNAMES_H
#define CUDA_TIDY_SOURCE_LINKNAMES_H

#include "cuda/Clang.h"

#include <cstdint>

namespace cudatidy {

/// A hash that is the same for a function, class, field or global in each file.
/// 0 for one that no other file can name.
uint64_t sharedName(const NamedDecl &Declaration);

/// Whether a call of it may run code that only another file has: the project
/// declares it without a body here, or it is virtual.
bool mayBeElsewhere(const FunctionDecl &Function);

/// Whether other files rely on this definition, having none of their own.
bool isExported(const FunctionDecl &Definition);

} // namespace cudatidy

#endif
