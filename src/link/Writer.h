// Writes the code of a summary.
#ifndef CUDA_TIDY_LINK_WRITER_H
#define CUDA_TIDY_LINK_WRITER_H

#include "link/Records.h"
#include "link/Summary.h"

namespace cudatidy {

/// What the writer cannot ask a symbol itself.
struct SymbolDetails {
  StringRef File;
  unsigned Offset = 0;
  /// For a field or a global that other files can name too; else 0.
  uint64_t SharedName = 0;
  uint16_t Traits = 0;
};

/// Sets the Code and the Files. Equal input gives equal bytes.
void writeCode(Summary &Into, ArrayRef<FunctionCode> Functions,
               ArrayRef<const Trace *> Bodies,
               llvm::function_ref<SymbolDetails(const Symbol &)> Describe);

} // namespace cudatidy

#endif
