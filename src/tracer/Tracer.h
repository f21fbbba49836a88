// Makes a trace by executing a function symbolically. Both arms of a branch
// run, and their results are merged into Select terms. A loop's body runs with
// the variables that it changes made Carried. Every jump, whether break,
// continue, goto or return, is a Departure that waits for its target, and until
// then guards the statements that it skips: that is control dependence.
//
// This header is private to the files of this folder.
#ifndef CUDA_TIDY_TRACER_TRACER_H
#define CUDA_TIDY_TRACER_TRACER_H

#include "cuda/Atomics.h"
#include "cuda/Launches.h"
#include "cuda/Library.h"
#include "cuda/Steps.h"
#include "models/Libraries.h"
#include "models/Runtime.h"
#include "models/Torch.h"
#include "source/Destructors.h"
#include "source/Gaps.h"
#include "tracer/Program.h"
#include "tracer/Store.h"
#include "values/Range.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {

/// The promise that a function's own parameters make, if they make one.
std::optional<Promise> ownPromise(const FunctionDecl &Function, Symbols &Named,
                                  Terms &Pool);

/// Whether a field keeps its first value: it is a reference, or const.
bool isFixed(const ValueDecl &Field);

inline int32_t saturated(int64_t Value) {
  return static_cast<int32_t>(std::clamp<int64_t>(Value, INT32_MIN, INT32_MAX));
}

class Tracer {
public:
  Tracer(Program &Unit, Trace &Out);
  void run();

private:
  /// The steps up to which the calls of host code and of device code are
  /// followed. At four times the second, the trace ends.
  static constexpr unsigned SoftBudget = 30000, HardBudget = 250000;
  /// The same for a kernel with asynchronous steps.
  static constexpr unsigned PipelineBudget = 10000000;
  /// Statements, expressions and calls inside each other.
  static constexpr unsigned MaxNesting = 600;
  static constexpr unsigned MaxLoopDepth = 30;

  using Action = llvm::function_ref<void()>;
  using Arguments = SmallVector<const Term *, 4>;

  struct State {
    bool Live = true;
    Store Values;
  };

  struct Departure {
    /// The kind of the guard that it leaves behind.
    Guard::Kinds Kind;
    /// What it jumps to. Null if that is outside the trace.
    const void *Target;
    State From;
    const Guard *Path;
    const Term *Result;
    const Symbol *Cause, *Site;
    bool OthersFinish = false, Arrived = false;
  };

  /// An object whose destructor is still to run.
  struct Living {
    const Term *Address;
    /// The expression that made it.
    const Expr *Site;
    const Guard *Path;
    /// The jumps in Pending from this one on were taken in its lifetime.
    size_t FirstJump;
    /// Whether it ends with its full expression, and not with its block.
    bool IsTemporary;
  };

  /// What the tracer keeps about the function that it is in.
  struct Activation {
    const Frame *In = nullptr;
    /// The same each time a loop's body is run again.
    int64_t Id = 0;
    const Term *This = nullptr;
    const Guard *Entry = nullptr;
    /// Whether the thread finishes when this function returns.
    bool IsTail = false;
    const void *BreakTarget = nullptr, *ContinueTarget = nullptr;
  };

  /// Whether it is the trace that the machine runs.
  bool isOfDevice() const { return OnDevice && !isSketch(); }
  bool isOfHostState() const { return Out.Detail == Trace::HostState; }
  bool isSketch() const { return Out.Detail == Trace::Sketch; }
  /// The step at which the trace ends.
  unsigned lastStep() const {
    return HasProtocol ? 2 * PipelineBudget : 4 * HardBudget;
  }
  void reach(Limit Reached) const { noteGap(Traced, Reached); }
  /// The function that the tracer is in.
  const FunctionDecl &function() const {
    return *functionOf(Current.In->Function);
  }
  const Term *field(const Term *Object, const FieldDecl *Member) {
    return Pool.field(Object, Named.of(Member));
  }
  const Term *key(const FieldDecl *Member) {
    return Pool.key(Named.of(Member));
  }

  // Control.cpp
  Guard *push(Guard::Kinds Kind, const Term *Condition, const Symbol *Site,
              const Symbol *Cause);
  const Term *implied(const Term *Condition);
  void branch(const Term *Condition, const Stmt *Site, const Stmt *Cause,
              bool Tail, Action Then, Action Else);
  void soften(Guard &Taken, const State &Other, size_t First, size_t Last);
  void depart(Guard::Kinds Kind, const void *Target, const Stmt *Cause,
              const Term *Result = nullptr);
  const Term *conditionOf(const Departure &Jump, const Guard *Outer);
  void join(const Term *Condition, const State &Other);
  const Term *arrive(const void *Target, const Guard *Entry, size_t Mark);
  void leave(const Guard *Entry, size_t Mark);
  void loop(const Stmt &Site, const Expr *Test, bool TestFirst, bool Tail,
            Action Body, const Expr *Step);
  void iterate(Loop &This, const Expr *Test, bool TestFirst, bool Tail,
               Action Body, const Expr *Step);
  void leaveLoop(Loop &This, const State &Before, const Guard *Entry,
                 size_t Mark);
  void widen(const Term *Address, const Loop &In, unsigned Depth,
             SmallVectorImpl<std::pair<const Term *, Carry *>> &Carried);

  // Statements.cpp
  void execute(const Stmt *S, bool Tail = false);
  void executeAll(ArrayRef<const Stmt *> Statements, bool Tail);
  void executeIf(const IfStmt &If, bool Tail);
  void executeLoop(const Stmt &S, bool Tail);
  void executeSwitch(const SwitchStmt &Switch, bool Tail);
  void executeLabel(const LabelStmt &Label);
  void executeTry(const CXXTryStmt &Try);
  void declare(const VarDecl &Variable, const Stmt &Site);

  // Expressions.cpp
  /// The address of a glvalue, and the value of anything else.
  const Term *evaluate(const Expr *E);
  const Term *evaluateKnown(const Expr &E);
  const Term *value(const Expr *E);
  const Term *condition(const Expr *E) { return Pool.truth(value(E)); }
  const Term *bind(QualType Type, const Expr *Initializer);
  const Term *folded(const Expr &E) { return Unit.constants().of(E); }
  const Term *reference(const DeclRefExpr &E);
  const Term *variable(const ValueDecl &Declaration);
  const Term *addressOf(const VarDecl &Variable);
  const Term *self();
  const Term *member(const MemberExpr &E);
  const Term *shortRead(const CastExpr &E);
  bool mayGetLarge(const Term *Value) const;
  const Term *cast(const CastExpr &E);
  const Term *convert(const Term *Value, QualType From, QualType To);
  const Term *convertReal(const Term *Value, QualType From, QualType To);
  const Term *unary(const UnaryOperator &E);
  const Term *binary(const BinaryOperator &E);
  const Term *arithmetic(const BinaryOperator &E, const Term *L, const Term *R,
                         QualType Type);
  const Term *advance(const Term *Pointer, QualType Type, const Expr &Index,
                      const Term *By);
  const Term *choice(const AbstractConditionalOperator &E, bool IsRead);
  const Term *aggregate(QualType Type, ArrayRef<const Expr *> Parts);
  const Term *closure(const LambdaExpr &E);
  const Term *allocate(const CXXNewExpr &E);
  const Term *dependentElement(const Expr &E);
  const Term *giveUp(const Expr &E);
  IntType intType(QualType Type) const {
    return cudatidy::intType(Type, Context);
  }
  NumberType numberType(QualType Type) const {
    return cudatidy::numberType(Type, Context);
  }
  int64_t sizeOf(QualType Type) const;

  // Memory.cpp
  bool isTracked(const Term *Base) const;
  unsigned slot(const Term *Base);
  const Term *initialValue(const Term *Base);
  const Term *peek(const Term *Address, bool IsPointer = true);
  const Term *chosenPointer(const Term *Address);
  const Term *read(const Term *Address);
  void write(const Term *Address, const Term *Value);
  const Term *load(const Term *Address, const Expr &Site);
  void store(const Term *Address, const Term *Value, const Expr &Site);
  void poke(const Term *Address, const Term *Value);
  Event *access(Event::Kinds Kind, const Term *Address, const Expr &Site);
  uint8_t alignmentOf(QualType Type) const;
  void create(const Term *Base, const Term *Value);
  const Term *temporary(const Expr &E, const Term *Value);
  const Term *scrambled(const Term *Object);
  void escape(const Term *Value, bool Writable, const Stmt &Site,
              unsigned Depth = 0);
  QualType typeAt(const Term *Address) const;
  Event &emit(Event::Kinds Kind, const Stmt &Site, const Term *Value = nullptr);

  // Lifetimes.cpp
  SmallVector<Destruction, 1> destructions(QualType Type);
  void keepAlive(const Term *Address, const Expr &Site, bool IsTemporary);
  const Term *unnamed(const Expr &E, const Term *Value);
  void destroy(const Living &Object);
  void endLifetimes(size_t First, bool OnlyTemporaries = false);

  // Calls.cpp
  const Term *call(const CallExpr &E);
  const Term *construct(const CXXConstructExpr &E, const Term *Object);
  Arguments arguments(const FunctionDecl *Callee,
                      ArrayRef<const Expr *> Written);
  const Term *invoke(const Expr &Site, const FunctionDecl *Callee,
                     const Term *Object, const Arguments &Values);
  bool usesShared(const Outline &Callee, const Term *Object,
                  const Arguments &Values);
  unsigned budgetFor(const FunctionDecl &Callee, const Term *Object,
                     const Arguments &Values);
  bool shouldFollow(const FunctionDecl &Callee, const Term *Object,
                    const Arguments &Values);
  const Term *follow(const Expr &Site, const FunctionDecl &Callee,
                     const Term *Object, const Arguments &Values);
  void enter(const Frame &In);
  void initializeMembers(const CXXConstructorDecl &Constructor);
  const Term *skip(const Expr &Site, const FunctionDecl *Callee,
                   const Term *Object, const Arguments &Values);
  const Term *argumentValue(const FunctionDecl &Callee, const Arguments &Values,
                            unsigned Index);
  const Term *result(const Expr &Call, const Term *Value);

  // Library.cpp
  const Term *knownCall(const CallExpr &E, const FunctionDecl &Callee,
                        const Term *Object, const Arguments &Values);
  const Term *identityOf(const Term *Address, QualType Type);
  const Term *storageOf(const Term *Identity, QualType Type);
  const Term *memoryCall(const CallExpr &E, Behaviour Does,
                         const Arguments &Values);
  const Term *functorCall(const CallExpr &E, const CXXMethodDecl &Method,
                          const Arguments &Values);
  const Term *knownConstruction(const CXXConstructExpr &E,
                                const Arguments &Values);
  const Term *fromParts(QualType Type, const FunctionDecl &Maker,
                        const Arguments &Values);

  const Term *pureCall(const CallExpr &E, const FunctionDecl &Callee,
                       const Arguments &Values);

  const Term *bitsOf(const Term *Value, const Term *First, const Term *Count);
  const Term *permuteBytes(const Arguments &Values);
  const Term *randomCall(const CallExpr &E, const FunctionDecl &Callee,
                         const Arguments &Values);

  // Atomics.cpp
  const Term *atomic(const Stmt &Site, const AtomicForm &Form,
                     const Term *Address, NumberType Type, int64_t Bytes,
                     const Term *Operand, const Term *Expected);
  const Term *atomicCall(const CallExpr &E, AtomicForm Form,
                         const Term *Address, QualType Type,
                         const Arguments &Values, unsigned First);

  // Allocations.cpp
  const Term *allocateOnDevice(const CallExpr &E, const Arguments &Values);
  const Term *makeVector(const Expr &Site, QualType Type, const Term *Count);
  const Term *vectorCall(const CallExpr &E, const CXXMethodDecl &Method,
                         const Term *Object, QualType Type,
                         const Arguments &Values);
  const Term *dataOf(const Expr &Site, const Term *Object, QualType Element);
  const Term *noteOrigin(const Term *Base, HostMemory Memory);
  const Term *copyToSymbol(const CallExpr &E, const Arguments &Values);
  SmallVector<std::pair<const Term *, const Term *>, 0> copiedConstants();

  // Tensors.cpp
  const Term *shapeOf(ArrayRef<const Term *> Sizes);
  const Term *makeShape(const CXXConstructExpr &E, const Arguments &Values);
  const Term *sizeOn(const Term *Tensor, Measure What, const Term *Axis);
  Arguments sizesOf(const Term *Shape);
  const Term *haveSameShape(const Term *Left, const Term *Right);
  const Term *viewOf(const Term *Tensor, const Term *Shape);
  const Term *accessorOf(const CallExpr &E, const Term *Tensor);
  const Term *measureNamed(StringRef Name, const Term *Tensor,
                           ArrayRef<const Term *> Values);
  const Term *tensorMethod(const CallExpr &E, const FunctionDecl &Callee,
                           const Term *Object, const Arguments &Values);
  const Term *tensorCall(const CallExpr &E, const FunctionDecl &Callee,
                         const Term *Object, const Arguments &Values);

  // Facts.cpp
  class FactReader;
  void assume(const Term *Condition, const Stmt &Site);
  void assumeDisabled(const StringLiteral &Assertion);
  void assumeStated();

  // Collectives.cpp
  const Term *special(Register Which);
  const Term *builtinAggregate(const VarDecl &Variable, Register First);
  const Term *collective(const CallExpr &E, Collective Operation,
                         const Term *Object, const Arguments &Values);
  const Term *invokeOne(const CallExpr &E, const Arguments &Values);
  const Term *rankIn(Scope Threads);
  const Term *lane() { return rankIn(WarpScope); }
  const Term *groupQuery(const CallExpr &E, Scope Threads, const Term *Object);

  // Transfers.cpp
  void copy(const Stmt &Site, const Term *To, const Term *From,
            const Term *Bytes, bool IsAligned);
  const Term *readBytes(const Stmt &Site, const Term *From, int64_t Bytes);
  void writeBytes(const Stmt &Site, const Term *To, int64_t Bytes,
                  const Term *Value);
  const Term *copyCall(const CallExpr &E, const Arguments &Values);
  const Term *fillCall(const CallExpr &E, const Arguments &Values);
  bool moveTile(const CallExpr &E, const Arguments &Values);
  void startCopy(const CallExpr &E, const Arguments &Values);
  void moveMatrix(const CallExpr &E, bool Stores, const Arguments &Values);

  // Assembly.cpp
  class Assembly;
  const Term *ptxRegister(StringRef Name);
  void executeAsm(const GCCAsmStmt &Ptx);

  // Steps.cpp
  const Term *clusterRegister(StringRef Name);
  const Term *inBlock(const Term *Address, const Term *Rank);
  Step fill(const StepForm &Form, unsigned Operands,
            llvm::function_ref<const Term *(unsigned)> Operand);
  const Term *take(const Step &Taken, const Stmt &Site);
  const Term *protocolCall(const CallExpr &E, const FunctionDecl &Callee,
                           const Term *Object, const Arguments &Values);

  // HostCalls.cpp
  void ask(const HostCall &Call, const Stmt &Site);
  const Term *omittedStream(const Expr &Site) {
    return Pool.apply(Named.of(&Site), nullptr, nullptr, OmittedStream);
  }
  const Term *hostCall(const CallExpr &E, const FunctionDecl &Callee,
                       const Term *Object, const Arguments &Values);
  HostCall readCall(const CallExpr &E, const RuntimeForm &Form,
                    const Arguments &Values);
  const Term *runtimeCall(const CallExpr &E, const RuntimeForm &Form,
                          const Arguments &Values);
  const Term *makeHandle(const CallExpr &E, const HostCall &Made,
                         bool OnDevice = false);
  void expose(const Term *Value, const Stmt &Site);
  const Term *hostNew(const CXXNewExpr &E, const Term *Address);
  const Term *hostDelete(const CXXDeleteExpr &E);

  // HostLibraries.cpp
  const Term *libraryCall(const CallExpr &E, const FunctionDecl &Callee,
                          const Term *Object, const Arguments &Values);
  const Term *handleCall(const CallExpr &E, const FunctionDecl &Callee,
                         const Arguments &Values);
  const Term *bytesOfMatrix(const ParmVarDecl &Matrix, const Arguments &Values);
  const Term *thrustCall(const CallExpr &E, const FunctionDecl &Callee,
                         const Arguments &Values);
  const Term *torchCall(const CallExpr &E, const FunctionDecl &Callee,
                        const Term *Object);
  void noteContainer(const CallExpr &E, const CXXMethodDecl &Method,
                     const Term *Object, const Term *Result);
  void noteNewTensor(const CallExpr &E, const Term *Tensor);

  // Unions.cpp
  struct BitRange {
    const Term *Union;
    unsigned First, Count;
  };
  std::optional<BitRange> bitsAt(const Term *Address) const;
  const Term *readBits(const BitRange &Bits);
  const Term *withBits(const BitRange &Bits, const Term *Value);

  // Tuples.cpp
  const Term *makeTuple(QualType Type, const FunctionDecl &Maker,
                        const Arguments &Values);
  const Term *tupleCall(const CallExpr &E, const FunctionDecl &Callee,
                        const Term *Object, const Arguments &Values);

  // Launches.cpp
  const Term *launch(const CallExpr &E, LaunchKind Kind);
  void setSizes(Launch &Start, const Term *Grid, const Term *Block,
                QualType Dim3);
  const Term *entry(const Term *Array, unsigned Position, int64_t Size);
  void readAttributes(Launch &Start, const Term *Settings, QualType Type);
  void announceEach(const Expr &E, const Launch &Start, const Term *Target);
  void announce(const Expr &E, Launch &Start, const Term *Target);
  const Term *namedPart(const Term *Aggregate, QualType Type, StringRef Name);

  // Crossings.cpp
  void cross(const Expr &Site, const FunctionDecl *Callee, const Term *Object,
             ArrayRef<const Term *> Values, const Launch *Start = nullptr);
  const CXXRecordDecl *exactClass(const Term *Object) const;
  const CXXRecordDecl *dispatch(const Expr &Site, const FunctionDecl *&Callee,
                                const Term *Object) const;
  void noteCall(CallSite Call, const FunctionDecl &Callee);
  void addMemory(CallSite &Call);
  void inheritWaits(const Expr &Site, const CallSite &Call,
                    ArrayRef<Wait> Waits);
  const Term *skipOnHost(const Expr &Site, const FunctionDecl &Callee,
                         const Term *Object, const Arguments &Values);

  // Replay.cpp
  class Replay;
  const Trace *storedTrace(const FunctionDecl &Callee,
                           const CXXRecordDecl *Class);
  const Term *replay(const Expr &Site, const Trace &Callee, const Term *Object,
                     const Arguments &Values);

  // Promises.cpp
  void inheritPromises(const CallSite &Call, const FunctionDecl &Callee,
                       const CXXRecordDecl *Class);
  void bindRestrictLocal(const VarDecl &Variable, const Term *Pointer,
                         const Stmt &Site);

  Program &Unit;
  ASTContext &Context;
  Symbols &Named;
  Terms &Pool;
  Trace &Out;
  const FunctionDecl &Traced;
  const bool OnDevice;
  const bool HasProtocol =
      isOfDevice() && Unit.index().outline(Traced).reaches(Outline::Protocol);

  Ranges Bounds;
  State Now;
  const Guard *Path = nullptr;
  Activation Current;
  std::vector<Departure> Pending;
  std::vector<Living> Alive;
  /// The call that is a whole statement, and whether the thread then finishes.
  const Expr *Discarded = nullptr;
  bool DiscardedIsTail = false;
  unsigned Steps = 0, Nesting = 0, LoopDepth = 0;

  llvm::BumpPtrAllocator Scratch;
  llvm::DenseMap<const Term *, unsigned> Slots;
  /// The addresses of locals and temporaries, by their origin and activation.
  llvm::DenseMap<std::pair<const void *, int64_t>, const Term *> Locals;
  /// For each slot, its base and the step at which it was last created.
  std::vector<std::pair<const Term *, unsigned>> Bases;
  /// The bases that are no locals, and that something was stored at.
  llvm::SetVector<const Term *> PublicBases;
  /// The handles of libraries. What is stored at each is its stream.
  llvm::SetVector<const Term *> LibraryHandles;
  /// Versions of the memory whose contents are not tracked.
  llvm::DenseMap<const Term *, int64_t> Versions;
  int64_t Epoch = 0;
  /// The tracked addresses written since the outermost loop began.
  std::vector<const Term *> Written;
  llvm::DenseMap<std::pair<int64_t, const Stmt *>, int64_t> FrameIds;
  llvm::DenseMap<std::pair<int64_t, const Stmt *>,
                 llvm::SmallSetVector<const Term *, 4>>
      ChangedByLoop;
  /// The values of the first operand of `?:`.
  llvm::DenseMap<const Expr *, const Term *> Shared;
  SmallVector<std::pair<const VarDecl *, const Term *>> RestrictLocals;
};

} // namespace cudatidy

#endif
