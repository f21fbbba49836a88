// Terms and traces as text, for --dump-trace and for tests.

#ifndef CUDA_TIDY_IR_PRINT_H
#define CUDA_TIDY_IR_PRINT_H

#include "ir/Trace.h"
#include "llvm/Support/raw_ostream.h"

namespace cudatidy {

/// Such as `(blockIdx.x * 256 + threadIdx.x) < n`. Deep operands become `...`.
std::string toString(const Term *Value);

/// One line for each event, after those of the guards that it adds.
void print(const Trace &Of, llvm::raw_ostream &OS);

} // namespace cudatidy

#endif
