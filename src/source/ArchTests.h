// The preprocessor's tests of __CUDA_ARCH__.
#ifndef CUDA_TIDY_SOURCE_ARCHTESTS_H
#define CUDA_TIDY_SOURCE_ARCHTESTS_H

#include "source/Text.h"

namespace cudatidy {

/// From an #if or #elif to its #endif.
struct ArchTest {
  SourceRange Range;
  /// Whether it compares the number, and does not only ask if it is defined.
  bool Compares = false;
  bool HasElse = false;
  /// Whether some arm declares data: it has a `;`, and no function.
  bool HasData = false;
};

/// Leaves out those that begin `!defined(__CUDA_ARCH__) ||`, and so have the
/// host in mind.
std::vector<ArchTest> archTestsIn(clang::FileID File,
                                  const ASTContext &Context);

} // namespace cudatidy

#endif
