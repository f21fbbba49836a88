// Symbolic values. A term says how a value is computed from a function's
// inputs, the thread's position and memory. Terms are interned, so equal
// pointers mean equal values.
#ifndef CUDA_TIDY_IR_TERM_H
#define CUDA_TIDY_IR_TERM_H

#include "ir/Symbol.h"
#include "ir/Threads.h"
#include "support/Assert.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Allocator.h"

#include <array>
#include <cstdint>
#include <optional>

namespace cudatidy {

/// A, B and C are a term's operands. What else it holds is named by its
/// accessor.
enum class Op : uint8_t {
  /// The integer value().
  Const,
  /// The special register reg().
  Special,
  /// The parameter symbol() of the traced function; without a symbol, `this`.
  Input,
  /// A variable that nothing was stored in.
  Undefined,
  /// Nothing is known, not even whether it cancels the other operand. If it is
  /// the result of a call, A stands for the operands and B is the code of its
  /// type.
  Unknown,
  /// A value of each thread's own, such as the result of the atomic symbol().
  Varying,
  /// Depends on nothing but A and B. symbol() and tag() identify the
  /// computation(). With none of the three, tag() is a real number's bits.
  Apply,
  /// Whether the real number A is less than B, which has the numberType().
  Below,
  /// Like Apply, but from code that we did not read: the same for equal
  /// operands, and otherwise unknown.
  Opaque,
  /// The number of bits that are set in A, which has the type().
  Ones,
  /// Made by the collective symbol() from A; the same within its scope().
  Combined,
  /// A, as the lane B has it, in groups of scope() lanes. B is null if it
  /// differs.
  Shuffled,

  // Addresses.
  /// Of the variable symbol(). A local has one for each call.
  Variable,
  /// Of the temporary that the expression symbol() makes.
  Temporary,
  /// Of the function symbol().
  Function,
  /// New memory from the expression symbol(). A is 1 if the GPU may reach it.
  /// Where they are known, B is its bytes, and C the elements of a container.
  Allocation,
  /// Of the storage that the object with value A owns or refers to.
  Storage,
  /// Of the field symbol() of the object at A.
  Field,
  /// Of element B, of stride() bytes, of the array at A. C is the bound, if
  /// known.
  Element,
  /// A + B * stride().
  Offset,
  /// A, through which a variable is read as another type or shape.
  Punned,

  // Memory and aggregates.
  /// What is at the address A, in a version() of that memory.
  Load,
  /// Names the field symbol() in With and Part. An integer names an element.
  Key,
  /// Names the measure() of a tensor or a container in With and Part, on its
  /// axis().
  Measure,
  /// The aggregate A with its part B replaced by C.
  With,
  /// The aggregate A after B was stored at the address C, somewhere in it.
  Overwritten,
  /// The part of the aggregate A with the key or at the address B.
  Part,

  // Integers. Sums and products do not wrap. The operators from Div to Eq read
  // their operands as their type().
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
  /// A, wrapped to the type().
  Cast,

  // Loops.
  /// The value of the variable carry() at the top of an iteration.
  Carried,
  /// What A was when the thread left the loop().
  AfterLoop,
};

/// Whether a term's number only tells it from others, and is from
/// Terms::fresh() unless it is 0.
inline bool hasSerial(Op Kind) {
  return Kind == Op::Opaque || Kind == Op::Allocation || Kind == Op::Load;
}

/// What a tensor or a container says of itself.
enum class Measure : uint8_t {
  /// On one axis, which counts from the end if it is negative.
  Size,
  Stride,
  Rank,
  Elements,
  /// The product of the sizes that the program never asks for.
  OtherSizes,
  /// Equal for tensors with the same sizes.
  Shape,
  /// Of a Storage: the bytes of one element.
  ElementBytes,
  /// Whether it is in a GPU's memory.
  IsOnDevice,
  /// The tensor whose storage a view has.
  Owner,
};

struct Loop;
class Term;

/// A variable that a loop changes.
struct Carry {
  const Loop *In;
  const Term *Initial;
  /// Its value for the next iteration; null if there is none.
  const Term *Next = nullptr;
};

class Term {
public:
  /// What a term or any of its operands mentions.
  enum Mention : uint8_t {
    Thread = 1,
    Block = 2,
    SharedMemory = 4,
    Inputs = 8,
    Unknowns = 16,
    Memory = 32,
  };

  Op Kind = Op::Const;
  uint8_t Mentions = 0;
  uint16_t Height = 0;
  /// Bit D is set if the value changes with the enclosing loop at depth D.
  uint32_t Loops = 0;
  const Term *A = nullptr, *B = nullptr, *C = nullptr;

  bool is(Op K) const { return Kind == K; }
  bool is(Register Which) const { return is(Op::Special) && reg() == Which; }
  /// Whether it is one of the operators on integers and conditions.
  bool isOperator() const { return Kind >= Op::Add && Kind <= Op::Cast; }
  /// Whether compute() takes it.
  bool isBinary() const { return Kind >= Op::Add && Kind <= Op::Eq; }
  /// Whether it is an address that is made from the address A.
  bool isDerived() const { return Kind >= Op::Field && Kind <= Op::Punned; }
  bool mentions(unsigned What) const { return (Mentions & What) != 0; }
  bool isConst(int64_t Value) const { return is(Op::Const) && Number == Value; }
  std::optional<int64_t> constant() const {
    return is(Op::Const) ? std::optional(Number) : std::nullopt;
  }
  /// 1 for `blockIdx.y`, if First is BlockX.
  std::optional<unsigned> axisFrom(Register First) const {
    const unsigned Axis = Number - static_cast<unsigned>(First);
    return is(Op::Special) && Axis < 3 ? std::optional(Axis) : std::nullopt;
  }
  /// Whether it is such as `x.size(0)`, or else that key.
  bool is(Measure Which) const {
    return is(Op::Part) ? B->is(Which) : is(Op::Measure) && measure() == Which;
  }
  bool isMeasure() const { return is(Op::Part) && B->is(Op::Measure); }
  /// Null for any other term, and for `this`.
  const Symbol *parameter() const { return is(Op::Input) ? symbol() : nullptr; }

  /// Whichever of the following it has, for Terms::restore.
  int64_t number() const { return Number; }
  int64_t value() const { return numberOf(is(Op::Const)); }
  Register reg() const {
    return static_cast<Register>(numberOf(is(Op::Special)));
  }
  /// Whether it is a kernel's argument, which is the same in all threads.
  bool isKernelArgument() const { return is(Op::Input) && Number != 0; }
  int64_t tag() const { return numberOf(is(Op::Apply)); }
  Computation computation() const { return Computation::ofTag(tag()); }
  NumberType numberType() const {
    return NumberType::ofCode(numberOf(is(Op::Below)));
  }
  bool isRealConstant() const { return is(Op::Apply) && !A && !B && !To.Named; }
  Scope scope() const { return numberOf(is(Op::Combined) || is(Op::Shuffled)); }
  int64_t stride() const { return numberOf(is(Op::Element) || is(Op::Offset)); }
  Measure measure() const {
    return static_cast<Measure>(numberOf(is(Op::Measure)) & 0xFF);
  }
  int64_t axis() const { return numberOf(is(Op::Measure)) >> 8; }
  /// 0 until the trace writes that memory.
  int64_t version() const { return numberOf(is(Op::Load)); }
  IntType type() const {
    const int64_t Code = numberOf(isBinary() || is(Op::Cast) || is(Op::Ones));
    return {static_cast<unsigned>(Code / 2), Code % 2 != 0};
  }
  const Symbol *symbol() const {
    CUDA_TIDY_ASSERT(Kind < Op::Carried);
    return To.Named;
  }
  const Carry &carry() const {
    CUDA_TIDY_ASSERT(is(Op::Carried));
    return *To.Variable;
  }
  const Loop &loop() const {
    CUDA_TIDY_ASSERT(is(Op::AfterLoop));
    return *To.Left;
  }

private:
  friend class Terms;

  union Link {
    const Symbol *Named = nullptr;
    const Carry *Variable;
    const Loop *Left;
  };

  int64_t numberOf([[maybe_unused]] bool HasOne) const {
    CUDA_TIDY_ASSERT(HasOne);
    return Number;
  }
  unsigned hash() const;
  bool equals(const Term &Other) const;

  Link To;
  int64_t Number = 0;
  /// For interning: a short list of the terms whose tallest operand this is.
  mutable const Term *FirstUser = nullptr;
  const Term *NextUser = nullptr;
};

/// The result of an integer operator, unless it is undefined.
std::optional<int64_t> compute(Op Kind, int64_t L, int64_t R,
                               IntType Type = {});

/// Whether a sum or product can pass 32 bits although its operands are small,
/// as
/// `~mask`, `1 << n` and `hash * 2654435761u` can.
bool mayWrap(const Term *Value);

/// The tensor whose storage a view has; any other value itself.
const Term *ownerOf(const Term *Tensor);

/// Calls Visit once on each term that Root is made of, following loop-carried
/// variables. Visit returns whether to go on into the operands.
void forEachTerm(const Term *Root,
                 llvm::function_ref<bool(const Term *)> Visit);

/// Whether Is holds of one of those terms.
bool anyTerm(const Term *Root, llvm::function_ref<bool(const Term *)> Is);

/// The same, but it goes only into operators: in `p[i] < n`, not as far as `i`.
bool anyOperand(const Term *Root, llvm::function_ref<bool(const Term *)> Is);

/// Makes, simplifies and owns terms.
class Terms {
public:
  int64_t fresh() { return ++Counter; }

  const Term *constant(int64_t Value);
  const Term *special(Register Which) {
    return leaf(Op::Special, nullptr, static_cast<int64_t>(Which));
  }
  const Term *input(const Symbol *Parameter, bool OfKernel = false) {
    return leaf(Op::Input, Parameter, OfKernel);
  }
  const Term *undefined() { return leaf(Op::Undefined, nullptr); }
  /// It equals no other term.
  const Term *unknown() { return unique(Op::Unknown, {}); }
  const Term *unknownFrom(const Term *Operands, NumberType Type) {
    return make(Op::Unknown, Operands, constant(Type.code()), nullptr, {},
                fresh());
  }
  /// It is the same each time.
  const Term *unknownOf(const Symbol *What) { return leaf(Op::Unknown, What); }
  const Term *varying(const Symbol *Site) {
    return unique(Op::Varying, {Site});
  }
  const Term *apply(const Symbol *What, const Term *A, const Term *B = nullptr,
                    int64_t Tag = 0) {
    return make(Op::Apply, A, B, nullptr, {What}, Tag);
  }
  const Term *real(double Value, NumberType Type) {
    return apply(nullptr, nullptr, nullptr, Type.fromReal(Value));
  }
  /// With real constants for operands, it gives a constant.
  const Term *apply(Computation What, const Term *A, const Term *B = nullptr,
                    const Symbol *Callee = nullptr);
  const Term *below(const Term *L, const Term *R, NumberType Type) {
    return make(Op::Below, L, R, nullptr, {}, Type.code());
  }
  /// Those with different tags differ.
  const Term *opaque(const Term *A, const Term *B, int64_t Tag = 0) {
    return make(Op::Opaque, A, B, nullptr, {}, Tag);
  }
  const Term *ones(const Term *Bits, IntType Type) {
    return make(Op::Ones, Bits, nullptr, nullptr, {}, codeOf(Type));
  }
  const Term *combined(const Symbol *Site, const Term *Value, Scope Threads) {
    return make(Op::Combined, Value, nullptr, nullptr, {Site}, Threads);
  }
  const Term *shuffled(const Symbol *Site, const Term *Value, const Term *Lane,
                       Scope Width) {
    return make(Op::Shuffled, Value, Lane, nullptr, {Site}, Width);
  }

  const Term *global(const Symbol *Variable) {
    return leaf(Op::Variable, Variable);
  }
  /// A new address each time, as is that of a temporary.
  const Term *local(const Symbol *Variable) {
    return unique(Op::Variable, {Variable});
  }
  const Term *temporary(const Symbol *Site) {
    return unique(Op::Temporary, {Site});
  }
  const Term *function(const Symbol *Named) {
    return leaf(Op::Function, Named);
  }
  /// Those of one site with the same Serial are the same memory.
  const Term *allocation(const Symbol *Site, bool OnDevice, int64_t Serial,
                         const Term *Bytes = nullptr,
                         const Term *Elements = nullptr) {
    return make(Op::Allocation, constant(OnDevice), Bytes, Elements, {Site},
                Serial);
  }
  const Term *storage(const Term *Object) {
    return make(Op::Storage, ownerOf(Object));
  }
  const Term *field(const Term *Object, const Symbol *Member) {
    return make(Op::Field, Object, nullptr, nullptr, {Member});
  }
  const Term *element(const Term *Array, const Term *Index, int64_t Stride,
                      const Term *Bound = nullptr) {
    return make(Op::Element, Array, Index, Bound, {}, Stride);
  }
  /// A pointer to an element stays one, of the same array.
  const Term *offset(const Term *Pointer, const Term *Index, int64_t Stride);
  /// The same for a pointer that may leave its array.
  const Term *rawOffset(const Term *Pointer, const Term *Index,
                        int64_t Stride) {
    return make(Op::Offset, Pointer, Index, nullptr, {}, Stride);
  }
  const Term *punned(const Term *Address) { return make(Op::Punned, Address); }

  const Term *load(const Term *Address, int64_t Version = 0) {
    return make(Op::Load, Address, nullptr, nullptr, {}, Version);
  }
  const Term *key(const Symbol *Member) { return leaf(Op::Key, Member); }
  const Term *key(Measure What, int64_t Axis = 0) {
    return leaf(Op::Measure, nullptr, (Axis * 256) + static_cast<int>(What));
  }
  const Term *measure(const Term *Object, Measure What, int64_t Axis = 0) {
    return part(Object, key(What, Axis));
  }
  const Term *with(const Term *Aggregate, const Term *Key, const Term *Value);
  const Term *overwritten(const Term *Aggregate, const Term *Address,
                          const Term *Value) {
    return make(Op::Overwritten, Aggregate, Value, Address);
  }
  const Term *part(const Term *Aggregate, const Term *Key);

  const Term *binary(Op Kind, const Term *L, const Term *R, IntType Type = {});
  const Term *negate(const Term *Condition);
  /// Value != 0.
  const Term *truth(const Term *Value, IntType Type = {});
  const Term *both(const Term *L, const Term *R);
  const Term *either(const Term *L, const Term *R);
  const Term *select(const Term *Condition, const Term *Then, const Term *Else);
  const Term *cast(const Term *Value, IntType Type);

  const Term *carried(const Carry &Variable);
  const Term *afterLoop(const Term *Value, const Loop &Left);

  /// A term from its stored parts; null if they do not make one. It is not for
  /// the terms of loops.
  const Term *restore(Op Kind, const Term *A, const Term *B, const Term *C,
                      const Symbol *Named, int64_t Number);

  /// Rebuilds Root with the terms replaced for which Replace gives a value.
  using Replacer = llvm::function_ref<const Term *(const Term *)>;
  const Term *substitute(const Term *Root, Replacer Replace);
  /// Calls with the same Replace may share what is Done.
  using Memo = llvm::DenseMap<const Term *, const Term *>;
  /// What inFirstIteration() has found, since the callers of many launches ask
  /// the same.
  Memo InFirstIteration;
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

  static int64_t codeOf(IntType Type) {
    return (int64_t{Type.Bits} * 2) + Type.Signed;
  }

  /// Interns a term without simplifying it.
  const Term *make(Op Kind, const Term *A, const Term *B = nullptr,
                   const Term *C = nullptr, Term::Link To = {},
                   int64_t Number = 0);
  const Term *leaf(Op Kind, const Symbol *Named, int64_t Number = 0) {
    return make(Kind, nullptr, nullptr, nullptr, {Named}, Number);
  }
  /// A leaf that is not interned, and so equals no other.
  const Term *unique(Op Kind, Term::Link To, int64_t Number = 0);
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
