// Checks what the analyses assume of a trace.

#ifndef CUDA_TIDY_IR_VERIFY_H
#define CUDA_TIDY_IR_VERIFY_H

#include "ir/Trace.h"

namespace cudatidy {

/// The first invariant that the trace breaks, or nothing.
StringRef verify(const Trace &Of);

/// Whether CUDA_TIDY_VERIFY is set, as in the tests. A malformed trace, a proof
/// of a fault or a wrong verdict in the cache then stops the program.
bool verifiesItself();

} // namespace cudatidy

#endif
