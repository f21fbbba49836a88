// From the AST's nodes to symbols, and back.
#ifndef CUDA_TIDY_SOURCE_SYMBOLS_H
#define CUDA_TIDY_SOURCE_SYMBOLS_H

#include "cuda/Clang.h"
#include "ir/Symbol.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace cudatidy {

class Linker;

/// Makes one symbol for each node. Null gives null, here and below.
class Symbols {
public:
  /// With a linker, fields and globals have the symbols that summaries use.
  Symbols(ASTContext &Context, Linker *Joined)
      : Context(Context), Joined(Joined) {}

  const Symbol *of(const NamedDecl *Declaration);
  const Symbol *of(const Stmt *Code);
  const Symbol *of(QualType Type);

  /// Where a statement begins or a declaration has its name, in this file or in
  /// another.
  SourceLocation locate(const Symbol *Named) const;

private:
  ASTContext &Context;
  Linker *Joined;
  llvm::DenseMap<const void *, const Symbol *> Known;
  llvm::BumpPtrAllocator Arena;
};

/// Null for a statement, and for a stored symbol that this file does not
/// declare. The others are for symbols that are known to be of their kind.
const NamedDecl *namedOf(const Symbol *Named);
const Stmt *stmtOf(const Symbol *Code);
const FunctionDecl *functionOf(const Symbol *Function);
const ValueDecl *declOf(const Symbol *Declaration);
const VarDecl *variableOf(const Symbol *Variable);

/// Where a statement begins.
SourceLocation beginOf(const Symbol *Code);

/// 64 bits with a sign for anything but an integer.
IntType intType(QualType Type, const ASTContext &Context);
NumberType numberType(QualType Type, const ASTContext &Context);

} // namespace cudatidy

#endif
