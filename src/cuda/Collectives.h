// The one table of operations that involve other threads: which of them wait,
// for whom, and what their results vary with. Calls are known by declaration,
// never by body.
#ifndef CUDA_TIDY_CUDA_COLLECTIVES_H
#define CUDA_TIDY_CUDA_COLLECTIVES_H

#include "cuda/Groups.h"
#include "llvm/ADT/StringSet.h"

#include <cstdint>

namespace cudatidy {

/// What the user says to hold whenever a function is entered.
struct StatedFact {
  std::string Function, Text;

  bool isAbout(const NamedDecl &Declaration) const;
};

/// Names that a project adds to the table, qualified or not.
struct ProjectNames {
  llvm::StringSet<> Uniform, WarpUniform, Barriers, WarpCollectives;
  std::vector<StatedFact> Facts;

  static bool has(const llvm::StringSet<> &Names, const NamedDecl &Declaration);
};

Collective collectiveOf(const CallExpr &Call, const ProjectNames &Names);

Collective collectiveOf(const CXXConstructExpr &Construction);

/// What WMMA and `.sync.aligned` are: all lanes execute one together.
Collective alignedInWarp();

/// Without its comments.
std::string asmText(const GCCAsmStmt &Ptx);

/// Whether a type is a cuda::pipeline that one thread has to itself.
bool isOwnPipeline(QualType Type);

/// A CUB block or warp class, which is constructed from its storage. A copy of
/// CUB among the project's own headers is followed like any other code.
bool isCubCollective(const CXXRecordDecl &Class);

/// The x register of threadIdx, blockIdx, blockDim or gridDim.
std::optional<Register> builtinVariable(const ValueDecl &Variable);

/// The name of the first enumerator among template arguments.
StringRef enumeratorOf(ArrayRef<clang::TemplateArgument> Arguments);

} // namespace cudatidy

#endif
