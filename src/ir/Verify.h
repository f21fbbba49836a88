// Checks what the analyses assume of a trace.

#ifndef CUDA_TIDY_IR_VERIFY_H
#define CUDA_TIDY_IR_VERIFY_H

#include "ir/Trace.h"

namespace cudatidy {

/// The first invariant that the trace breaks, or nothing.
StringRef verify(const Trace &Of);

} // namespace cudatidy

#endif
