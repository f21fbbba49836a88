// The functions of the project in one unit, and where they lie.
#ifndef CUDA_TIDY_PARSE_FUNCTIONS_H
#define CUDA_TIDY_PARSE_FUNCTIONS_H

#include "parse/ParseErrors.h"
#include "llvm/ADT/DenseSet.h"

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
} // namespace clang

namespace cudatidy {

/// The parentheses around the parameters, or the name if they are not written.
clang::SourceRange parenthesesOf(const clang::FunctionDecl &Function);

/// A hash of what tells a function from others when files are linked.
uint64_t linkName(const clang::FunctionDecl &Function);

class ProjectFunctions {
public:
  ProjectFunctions(const clang::ASTContext &AST,
                   DiagnosticConverter &Converter);

  /// Gives each finding the name of its function. Drops the findings in
  /// functions with one of the parse Errors, and the fixes that rest on those.
  void review(std::vector<Finding> &Findings,
              llvm::ArrayRef<ParseErrors::Error> Errors) const;

  std::vector<Declaration>
  declarations(llvm::ArrayRef<ProjectFile> Files) const;

private:
  struct Extent {
    unsigned Begin;
    unsigned End;
    const clang::FunctionDecl *Function;
  };
  using FunctionSet = llvm::DenseSet<const clang::FunctionDecl *>;

  void add(const clang::Decl *D);
  const clang::FunctionDecl *enclosing(Place Where) const;
  std::vector<EditedFunction> editedBy(llvm::ArrayRef<Edit> Fix) const;
  FunctionSet restingOn(const FunctionSet &Broken) const;

  const clang::ASTContext &AST;
  DiagnosticConverter &Converter;
  std::vector<const clang::FunctionDecl *> All;
  /// By file, sorted.
  llvm::StringMap<std::vector<Extent>> Extents;
};

} // namespace cudatidy

#endif
