// Tells which of the compiler's passes see different code.

#ifndef CUDA_TIDY_PROJECT_ARCHITECTURES_H
#define CUDA_TIDY_PROJECT_ARCHITECTURES_H

#include "compile/Translate.h"

namespace cudatidy {

/// The passes of a command, of which the first is its highest architecture and
/// the last the host's, that the Texts of its files may tell apart. With
/// Unbuilt, also an architecture for each other outcome of their tests, such as
/// sm_75 for `#if __CUDA_ARCH__ < 800` in a build for sm_90.
std::vector<Pass> distinctPasses(std::vector<Pass> Built,
                                 llvm::ArrayRef<llvm::StringRef> Texts,
                                 bool Unbuilt);

/// Of the device passes after the first, one for each further way in which the
/// tests of the architecture in the Texts come out.
std::vector<Pass> otherDevicePasses(llvm::ArrayRef<Pass> Built,
                                    llvm::ArrayRef<llvm::StringRef> Texts);

} // namespace cudatidy

#endif
