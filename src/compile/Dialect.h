// The part of nvcc's dialect that neither flags nor the prelude can teach
// Clang. Linking CudaTidyDialect is enough: it is a Clang plugin that takes
// part in every parse of CUDA, and does most where that includes the prelude.
#ifndef CUDA_TIDY_COMPILE_DIALECT_H
#define CUDA_TIDY_COMPILE_DIALECT_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace cudatidy {

inline constexpr const char *PreludeName = "cuda_tidy_nvcc.h";

/// Mends what Clang's flags cannot say about include folders. One that is named
/// by -I and -isystem is a library's, searched at the place of its -I. One that
/// is named by -iquote and -idirafter is a guess at the project's: `<math.h>`
/// is looked for there last, and `"error.h"` after the project's other folders.
void orderFolders(clang::CompilerInstance &Compiler);

/// Source with a line feed for each carriage return that ends a line alone, or
/// nothing if it has none. clang-tidy would apply a NOLINT to all such lines.
std::optional<std::string> withLineFeeds(llvm::StringRef Source);

/// The same, also with the chevrons of `<< <a, b>> >` closed up, commas between
/// asm operands, a backtick for each % in a long asm, no `template` before a
/// destructor and _Pragma for a #pragma in a macro, or nothing if it needs none
/// of that. Other code stays at its offset. Source must be followed by a zero
/// byte.
std::optional<std::string> respell(llvm::StringRef Source);

} // namespace cudatidy

#endif
