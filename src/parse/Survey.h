// Notes what the names of a unit mean and how it declares functions, so that
// the same can be asked of it with fixes applied.

#ifndef CUDA_TIDY_PARSE_SURVEY_H
#define CUDA_TIDY_PARSE_SURVEY_H

#include "parse/Changes.h"
#include "parse/Result.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace cudatidy {

class DiagnosticConverter;
class ParseErrors;

struct Inquiry {
  /// Made in memory before the parse.
  std::vector<FileChange> Changes;
  /// Every name inside these is looked up. One whose parameters are edited is
  /// also looked for in the rest of the unit.
  std::vector<EditedFunction> Functions;
  /// Whether the cuda-* checks run: those that are on, and the default ones
  /// that find faults.
  bool RunsChecks = false;

  /// Tells inquiries apart, for the cache.
  std::string digest() const;
};

/// RunChecks is called last, as the checks add instances to the AST.
Survey takeSurvey(clang::ASTContext &AST, const Inquiry &Asked,
                  llvm::ArrayRef<ProjectFile> Files, const ParseErrors &Errors,
                  DiagnosticConverter &Converter,
                  llvm::function_ref<std::vector<Mark>()> RunChecks);

} // namespace cudatidy

#endif
