// What a user can do about a parse error that comes from a missing flag.
#ifndef CUDA_TIDY_PARSE_CURES_H
#define CUDA_TIDY_PARSE_CURES_H

#include <string>

namespace clang {
class Diagnostic;
class Preprocessor;
} // namespace clang

namespace cudatidy {

/// What to append to the error's text; empty if no flag is likely to help.
std::string cureFor(const clang::Diagnostic &Error, clang::Preprocessor &PP);

} // namespace cudatidy

#endif
