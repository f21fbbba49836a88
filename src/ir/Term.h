// Symbolic values. A term says how a value is computed from a function's
// inputs, the thread's position and memory. Terms are interned, so equal
// pointers mean equal values.
#ifndef CUDA_TIDY_IR_TERM_H
#define CUDA_TIDY_IR_TERM_H

#include "cuda/Collectives.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Allocator.h"

#include <array>
#include <cstdint>
#include <optional>

namespace cudatidy {

enum class Op : uint8_t {
  /// The integer N.
  Const,
  /// The special register N.
  Special,
  /// A parameter of the traced function (Ref; null for `this`). N is 1 in a
  /// kernel, whose threads all get the same arguments.
  Input,
  /// A variable that nothing was stored in.
  Undefined,
  /// Nothing is known, not even whether it cancels the other operand.
  Unknown,
  /// A value of each thread's own, such as an atomic's result. Ref is its Stmt.
  Varying,
  /// Depends on nothing but A and B. Ref identifies the computation.
  Apply,
  /// Like Apply, but from code that we did not read: the same for equal
  /// operands, and otherwise unknown.
  Opaque,
  /// The number of bits that are set in A, which has N bits.
  Ones,
  /// Made by the collective Ref from A; the same within scope N.
  Combined,
  /// A, as the lane B has it, in groups of N lanes. B is null if it differs.
  Shuffled,

  // Addresses.
  /// Of the variable Ref, in the call frame N.
  Variable,
  /// Of the temporary made by the expression Ref, in the call frame N.
  Temporary,
  /// Of the function Ref.
  Function,
  /// New memory from the expression Ref. A is 1 if the GPU may reach it.
  Allocation,
  /// Of the storage that the object with value A owns or refers to.
  Storage,
  /// Of the field Ref of the object at A.
  Field,
  /// Of element B, of N bytes, of the array at A. C is the bound, if known.
  Element,
  /// A + B * N.
  Offset,
  /// A, through which a variable is read as another type or shape.
  Punned,

  // Memory and aggregates.
  /// What is at the address A, in version N of that memory.
  Load,
  /// Names the field Ref in With and Part. An integer names an element.
  Key,
  /// The aggregate A with its part B replaced by C.
  With,
  /// The part B of the aggregate A.
  Part,

  // Integers. Sums and products do not wrap. The operators from Div to Eq read
  // their operands as the IntType N.
  Add,
  Sub,
  Mul,
  Shl,
  BitAnd,
  BitOr,
  BitXor,
  Div,
  Rem,
  Shr,
  Min,
  Max,
  Lt,
  Eq,
  Not,
  And,
  Or,
  /// A ? B : C.
  Select,

  // Loops.
  /// The value of a variable at the top of an iteration. Ref is its Carry.
  Carried,
  /// What A was when the thread left the Loop Ref.
  AfterLoop,
};

/// The width and signedness of an integer, as stored in a term's N.
struct IntType {
  unsigned Bits = 64;
  bool Signed = true;

  int64_t code() const { return (int64_t{Bits} * 2) + Signed; }
  static IntType fromCode(int64_t Code) {
    return {static_cast<unsigned>(Code / 2), Code % 2 != 0};
  }
  int64_t wrap(int64_t Value) const;
};

struct Loop;
struct Term;

/// A variable that a loop changes.
struct Carry {
  const Loop *In;
  const Term *Initial;
  /// Its value for the next iteration; null if there is none.
  const Term *Next = nullptr;
};

struct Term {
  /// What a term or any of its operands mentions.
  enum Mention : uint8_t {
    Thread = 1,
    Block = 2,
    SharedMemory = 4,
    Inputs = 8,
    Unknowns = 16,
    Memory = 32,
  };

  Op Kind;
  uint8_t Mentions = 0;
  uint16_t Height = 0;
  /// Bit D is set if the value changes with the enclosing loop at depth D.
  uint32_t Loops = 0;
  const Term *A = nullptr, *B = nullptr, *C = nullptr;
  const void *Ref = nullptr;
  int64_t N = 0;
  /// For interning: a short list of the terms whose tallest operand this is.
  mutable const Term *FirstUser = nullptr;
  const Term *NextUser = nullptr;

  bool is(Op K) const { return Kind == K; }
  bool is(Register Which) const {
    return is(Op::Special) && static_cast<Register>(N) == Which;
  }
  /// Whether it is one of the operators on integers and conditions.
  bool isOperator() const { return Kind >= Op::Add && Kind <= Op::Select; }
  /// Whether it is an address that is made from the address A.
  bool isDerived() const { return Kind >= Op::Field && Kind <= Op::Punned; }
  bool mentions(unsigned What) const { return (Mentions & What) != 0; }
  bool isConst(int64_t Value) const { return is(Op::Const) && N == Value; }
  std::optional<int64_t> constant() const {
    return is(Op::Const) ? std::optional(N) : std::nullopt;
  }
  template <class T> const T *ref() const {
    return static_cast<const T *>(Ref);
  }
};

/// The result of an integer operator, unless it is undefined.
std::optional<int64_t> compute(Op Kind, int64_t TypeCode, int64_t L, int64_t R);

/// Calls Visit once on each term that Root is made of, following loop-carried
/// variables. Visit returns whether to go on into the operands.
void forEachTerm(const Term *Root,
                 llvm::function_ref<bool(const Term *)> Visit);

/// Makes, simplifies and owns terms.
class Terms {
public:
  /// Interns a term without simplifying it.
  const Term *make(Op Kind, const Term *A = nullptr, const Term *B = nullptr,
                   const Term *C = nullptr, const void *Ref = nullptr,
                   int64_t N = 0);
  const Term *leaf(Op Kind, const void *Ref, int64_t N = 0) {
    return make(Kind, nullptr, nullptr, nullptr, Ref, N);
  }
  const Term *constant(int64_t Value);
  /// A leaf that is not interned, and so equals no other.
  const Term *unique(Op Kind, const void *Ref, int64_t N = 0);
  const Term *special(Register Which) {
    return leaf(Op::Special, nullptr, static_cast<int64_t>(Which));
  }
  const Term *undefined() { return leaf(Op::Undefined, nullptr); }

  const Term *unknown() { return unique(Op::Unknown, nullptr); }
  int64_t fresh() { return ++Counter; }

  const Term *apply(const void *What, const Term *A, const Term *B = nullptr) {
    return make(Op::Apply, A, B, nullptr, What);
  }
  const Term *binary(Op Kind, const Term *L, const Term *R, IntType Type = {});
  const Term *negate(const Term *Condition);
  /// Value != 0.
  const Term *truth(const Term *Value);
  const Term *both(const Term *L, const Term *R);
  const Term *either(const Term *L, const Term *R);
  const Term *select(const Term *Condition, const Term *Then, const Term *Else);

  const Term *field(const Term *Object, const FieldDecl *Member);
  const Term *offset(const Term *Pointer, const Term *Index, int64_t Size);
  const Term *key(const FieldDecl *Member) { return leaf(Op::Key, Member); }
  const Term *with(const Term *Aggregate, const Term *Key, const Term *Value);
  const Term *part(const Term *Aggregate, const Term *Key);
  const Term *afterLoop(const Term *Value, const Loop &Left);

  /// Rebuilds Root with the terms replaced for which Replace gives a value.
  using Replacer = llvm::function_ref<const Term *(const Term *)>;
  const Term *substitute(const Term *Root, Replacer Replace);
  /// Calls with the same Replace may share what is Done.
  using Memo = llvm::DenseMap<const Term *, const Term *>;
  const Term *substitute(const Term *Root, Replacer Replace, Memo &Done);

private:
  /// With its hash at hand, a probe seldom has to fetch the term.
  struct Hashed {
    const Term *Value;
    unsigned Hash;
  };
  struct Hasher {
    static Hashed getEmptyKey() { return {nullptr, 0}; }
    static Hashed getTombstoneKey() { return {nullptr, 1}; }
    static unsigned getHashValue(const Hashed &Key) { return Key.Hash; }
    static bool isEqual(const Hashed &L, const Hashed &R);
  };

  const Term *create(Term New);
  const Term *rebuild(const Term &Old, const Term *A, const Term *B,
                      const Term *C);
  const Term *simplify(Op Kind, const Term *L, const Term *R);

  llvm::BumpPtrAllocator Arena;
  /// The leaves, and the terms that no list of users has room for.
  llvm::DenseSet<Hashed, Hasher> Interned;
  std::array<const Term *, 1024> SmallConstants = {};
  llvm::DenseMap<std::pair<const Term *, const Term *>, const Term *> Parts;
  int64_t Counter = 0;
};

} // namespace cudatidy

#endif
