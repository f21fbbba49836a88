// From the AST's nodes to symbols, and back.
#ifndef CUDA_TIDY_SOURCE_SYMBOLS_H
#define CUDA_TIDY_SOURCE_SYMBOLS_H

#include "cuda/Clang.h"
#include "ir/Symbol.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace cudatidy {

/// Makes one symbol for each node. Null gives null, here and below.
class Symbols {
public:
  explicit Symbols(const ASTContext &Context) : Context(Context) {}

  const Symbol *of(const NamedDecl *Declaration);
  const Symbol *of(const Stmt *Code);
  const Symbol *of(QualType Type);

private:
  const ASTContext &Context;
  llvm::DenseMap<const void *, const Symbol *> Known;
  llvm::BumpPtrAllocator Arena;
};

const Stmt *stmtOf(const Symbol *Code);
const FunctionDecl *functionOf(const Symbol *Function);
const ValueDecl *declOf(const Symbol *Declaration);
const VarDecl *variableOf(const Symbol *Variable);

/// Where a statement begins.
SourceLocation beginOf(const Symbol *Code);

/// 64 bits with a sign for anything but an integer.
IntType intType(QualType Type, const ASTContext &Context);

} // namespace cudatidy

#endif
