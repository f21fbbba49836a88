// What terms and traces know of the source: its declarations, statements and
// types, without the AST.
#ifndef CUDA_TIDY_IR_SYMBOL_H
#define CUDA_TIDY_IR_SYMBOL_H

#include "ir/Llvm.h"
#include "ir/Number.h"

#include <cstdint>
#include <string>

namespace cudatidy {

enum class MemorySpace : uint8_t {
  /// A parameter or automatic variable, of which each thread has its own.
  Private,
  Shared,
  /// __device__, __constant__ or __managed__.
  Device,
  Host,
};

/// Equal pointers mean the same entity.
class Symbol {
public:
  enum Holdings : uint8_t { Other, Address, Bool, Enum, Char, Integer };
  enum Trait : uint16_t {
    Statement = 1,
    Field = 2,
    // Of pointers and references.
    /// By its type, or by nvcc's --restrict.
    Restrict = 4,
    RestrictByType = 8,
    /// Nothing is written through it.
    ReadOnly = 16,
    Reference = 32,
    /// A local that is never named.
    Unused = 64,
    /// The `i` of a `[=] __device__(int i)` that host code hands to a forall.
    Item = 128,
    // Of functions.
    Kernel = 256,
    DeviceCode = 512,
    Lambda = 1024,
  };

  /// What a variable or field holds.
  Holdings Holds = Other;
  IntType Type;
  MemorySpace Space = MemorySpace::Private;
  bool IsExtern = false;
  /// Whether it is a field of a union.
  bool IsInUnion = false;
  /// Whether it is from the summary of a file, and so has no node in the AST.
  bool IsStored = false;
  uint16_t Traits = 0;
  /// Of a parameter.
  unsigned Position = 0;
  /// For a stored field or global: the same as this file declares it, or null.
  mutable const Symbol *InThisFile = nullptr;

  bool is(Trait Which) const { return (Traits & Which) != 0; }
  bool holdsInteger() const { return Holds >= Bool; }

  // These are seldom needed, and so are computed when asked for.
  virtual std::string name() const = 0;
  /// With its scopes and template arguments.
  virtual std::string fullName() const = 0;
  /// 0 for a stored symbol.
  virtual unsigned line() const = 0;
  /// Of a field in its class, in bytes.
  virtual int64_t offset() const = 0;
  /// The bytes of a variable or field; 0 if its type does not say.
  virtual int64_t size() const = 0;
  virtual NumberType numberType() const = 0;
  /// The bytes that a table's initialiser gives it; empty if there are none.
  virtual std::string contents() const = 0;

protected:
  ~Symbol() = default;
};

} // namespace cudatidy

#endif
