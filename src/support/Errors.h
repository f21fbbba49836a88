// Errors that are only a message for the user.
#ifndef CUDA_TIDY_SUPPORT_ERRORS_H
#define CUDA_TIDY_SUPPORT_ERRORS_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace cudatidy {

/// The message names the cause, then the cure after a semicolon.
inline llvm::Error failure(const llvm::Twine &Message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), Message);
}

} // namespace cudatidy

#endif
