// Whether a function's uses of a variable would still compile, and mean the
// same, with const added. That is a question of types, so it is answered from
// the AST rather than from a trace.
#ifndef CUDA_TIDY_SOURCE_USES_H
#define CUDA_TIDY_SOURCE_USES_H

#include "source/Index.h"

#include <memory>

namespace cudatidy {

/// Where the const would go.
enum class ConstTarget : uint8_t { Variable, Pointee };

class Uses {
public:
  /// From best to worst. A use is unclear if it depends on template arguments.
  enum Verdict : uint8_t { Reads, Unclear, NeedsMutable };

  /// With EditsCopies, the caller adds const to a copy such as `float *q = p +
  /// 1` too.
  explicit Uses(const FunctionDecl &Function, bool EditsCopies = false);
  ~Uses();

  ArrayRef<const DeclRefExpr *> references(const ValueDecl &Variable) const;
  Verdict verdict(const DeclRefExpr &Reference, ConstTarget Target) const;
  /// The node around another, parentheses aside.
  const Stmt *parent(const Stmt &Child) const;

  /// Whether Inner is Outer or lies in it.
  bool contains(const Stmt *Outer, const Stmt *Inner) const;

  bool onlyReads(const VarDecl &Variable, ConstTarget Target) const;
  /// For a pointer or a reference.
  bool onlyReadsThrough(const VarDecl &Variable) const;

  /// The locals that become const with the variable, as `auto *q = p + 1` does,
  /// found by the queries since the last call.
  std::vector<const VarDecl *> takeCopies() const {
    return std::exchange(Copies, {});
  }

private:
  Verdict worst(const VarDecl &Variable, ConstTarget Target,
                unsigned Depth) const;
  std::optional<Verdict> ofAnyUse(const Expr &E, unsigned Depth) const;
  Verdict ofPointerVariable(const Expr &E, unsigned Depth) const;
  Verdict ofPointer(const Expr &E, unsigned Depth) const;
  Verdict ofObject(const Expr &E, unsigned Depth) const;
  Verdict ofInitializer(const Expr &E, const DeclStmt &In, ConstTarget Target,
                        unsigned Depth) const;

  std::unique_ptr<ParentMap> Parents;
  bool EditsCopies;
  /// The variable that the current query is about.
  mutable const ValueDecl *Examined = nullptr;
  mutable std::vector<const VarDecl *> Copies;
  llvm::DenseMap<const ValueDecl *, SmallVector<const DeclRefExpr *, 4>>
      References;
};

/// The variable of an instance that comes from one of the written function.
const VarDecl *counterpart(const VarDecl &Variable,
                           const FunctionDecl &Instance);

} // namespace cudatidy

#endif
