// A trace is what one function does, with its callees followed: a list of
// events in program order, each with the conditions under which a thread
// reaches it. The other analyses read traces rather than the AST.
#ifndef CUDA_TIDY_IR_TRACE_H
#define CUDA_TIDY_IR_TRACE_H

#include "ir/HostCall.h"
#include "ir/Step.h"
#include "ir/Term.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <deque>
#include <map>
#include <vector>

namespace cudatidy {

/// A position or a size on the three axes.
using Triple = std::array<unsigned, 3>;

/// The index of a thread in its block, or of a block in its cluster.
inline Triple positionIn(const Triple &Size, unsigned Rank) {
  return {Rank % Size[0], Rank / Size[0] % Size[1], Rank / Size[0] / Size[1]};
}

/// The size of a kernel's blocks.
struct BlockShape {
  /// 0 where unknown.
  Triple Size = {0, 0, 0};
  /// No block has more threads.
  unsigned Limit = 1024;

  bool isKnown() const { return Size[0] && Size[1] && Size[2]; }
};

/// One call of a function in a trace.
struct Frame {
  const Symbol *Function;
  /// Both null for the traced function itself.
  const Frame *Caller;
  const Symbol *Call;
  /// One for each parameter: its value, or its address for a reference.
  SmallVector<const Term *, 4> Arguments;
};

/// A condition that a thread has met on its way to an event.
struct Guard {
  enum Kinds : uint8_t {
    /// It took this arm of a branch, or passed a loop's test.
    Branch,
    /// It did not take an earlier break, continue, goto or return.
    Jump,
    /// It did not end earlier.
    Exit,
    /// It passed an assertion.
    Assertion,
    /// It did not leave the loop Repeats in an earlier iteration.
    Iteration,
  };

  Kinds Kind;
  /// Whether the threads that fail the condition do nothing more.
  bool OthersFinish;
  const Term *Condition;
  /// The condition as it is written.
  const Symbol *Site;
  /// The statement that branches, or the jump that was not taken.
  const Symbol *Cause;
  const Frame *In;
  const Guard *Outer;
  unsigned Depth;
  const Loop *Repeats = nullptr;
};

struct Loop {
  const Symbol *Site;
  const Frame *In;
  unsigned Depth;
  /// The indices of its LoopBegin and LoopEnd events.
  unsigned Begin = 0, End = 0;
  /// The loop's own test, if it has one.
  const Term *Test = nullptr;
  /// What holds in an iteration after which a thread is still in the loop.
  SmallVector<const Guard *, 2> Stays = {};
  /// Whether the test comes before the body.
  bool TestsFirst = true;

  uint32_t bit() const { return uint32_t{1} << Depth; }
  bool endDependsOn(llvm::function_ref<bool(const Term *)> Is) const;
};

enum class LaunchKind : uint8_t {
  /// kernel<<<grid, block>>>(arguments...)
  Chevrons,
  /// cudaLaunchKernel(kernel, grid, block, pointers to the arguments)
  Runtime,
  /// cudaLaunchCooperativeKernel, with the same parameters.
  Cooperative,
  /// cudaLaunchKernelEx(configuration, kernel, arguments...)
  Extended,
  /// cudaLaunchKernelExC(configuration, kernel, pointers to the arguments)
  ExtendedC,
  /// cudaGraphAddKernelNode(node, graph, dependencies, count, parameters)
  Graph,
  /// cuLaunchKernel(kernel, three grid sizes, three block sizes, shared bytes,
  /// stream, pointers to the arguments)
  Driver,
  /// cuLaunchCooperativeKernel, with the same parameters.
  DriverCooperative,
};

struct Launch {
  LaunchKind Kind;
  const Symbol *Kernel;
  std::array<const Term *, 3> Grid, Block;
  /// As in a Frame.
  SmallVector<const Term *, 8> Arguments;
  /// Whether the launch may have attributes.
  bool HasAttributes = false;
  /// Empty if that depends on attributes whose values are not known.
  std::optional<bool> IsCooperative = false;
  /// Whether a helper that was handed the kernel makes the launch.
  bool IsForwarded = false;
  /// The bytes of dynamic shared memory.
  const Term *SharedBytes = nullptr;
  /// Null unless an attribute of the launch gives it.
  std::array<const Term *, 3> Cluster = {};
  /// Whether an attribute lets it begin before the kernel ahead of it has
  /// ended.
  bool IsDependent = false;
  /// Null if it is not known.
  const Term *Stream = nullptr;
  /// The `__constant__` variables that the function has copied to: the address
  /// of each, and its value.
  SmallVector<std::pair<const Term *, const Term *>, 0> Constants = {};
};

/// A call or a launch, with what the caller hands over.
struct CallSite {
  /// Null in a summary, whose lists name it.
  const Symbol *Callee;
  const Symbol *Site;
  const Guard *Path;
  /// The address of the object of a method, or null.
  const Term *Object;
  /// As in a Frame.
  SmallVector<const Term *, 4> Arguments = {};
  /// The objects that the callee can get to and that the caller has stored
  /// something in: the address of each, and its value.
  SmallVector<std::pair<const Term *, const Term *>, 2> Memory = {};
  /// Null for a plain call.
  const Launch *Start = nullptr;
  /// For a virtual call, the class that the object has at least.
  const Symbol *Class = nullptr;
};

/// A pointer that a function receives, or a restrict local.
struct Channel {
  /// The parameter, field or local.
  const Symbol *Declaration;
  /// The pointer in terms of the inputs of its own function; null for a local.
  const Term *Own;
};

/// Restrict pointers, which promise not to alias each other or their peers,
/// and their values as the traced function supplies them.
struct Promise {
  const Symbol *Maker;
  SmallVector<Channel, 4> Channels;
  /// One for each channel.
  SmallVector<const Term *, 4> Pointers;
  /// The maker's integer inputs and special registers, each with its value.
  SmallVector<std::pair<const Term *, const Term *>, 4> Sizes;
  /// Holds when the maker is reached.
  const Term *Condition;
  /// The call, or the declaration of the second local.
  const Symbol *Site;
  /// The same promise as the callee sees it, unless that is the maker.
  const Promise *Inner = nullptr;
  /// If the call is a virtual one with several targets: the one that makes it.
  const Symbol *Override = nullptr;
};

struct Event {
  enum Kinds : uint8_t {
    /// Value is the address, Stored what a write puts there. Accesses to a
    /// thread's own variables appear only as Subscript and Local.
    Read,
    Write,
    Atomic,
    /// Code that we do not follow may read, or also write, anywhere behind
    /// Value.
    OpaqueRead,
    OpaqueWrite,
    /// A call that we do not follow and that may hold a barrier.
    OpaqueCall,
    /// Value is the mask of lanes, or CUB's storage. For a shuffle, Stored is
    /// the lane operand.
    Sync,
    Launched,
    /// The status of the last launch is read and used.
    StatusRead,
    LoopBegin,
    LoopEnd,
    /// The integer expression Site is a product of so many Bytes, or is added
    /// to a pointer, made 64 bits wide, divided, or cut to 32 bits. Its Value
    /// depends on the grid. In host code it has a product of two variables, or
    /// is cut.
    Product,
    Indexed,
    Widened,
    Divided,
    Narrowed,
    /// The address Value of an element of a local array, with a changing index.
    Subscript,
    /// A read of a local array, or with Stored a write, at an address that is
    /// not plainly inside it.
    Local,
    /// The step Takes. Value is the memory that it is about.
    Protocol,
    /// Only in a trace of the host's state: the call Asks.
    Runtime,
  };
  /// What an Atomic does with the value in memory.
  enum Atomics : uint8_t {
    OnlyReads,
    /// A store, which has no result.
    OnlyWrites,
    Replaces,
    /// If it equals the Operand.
    ReplacesIfEqual,
    Adds,
    Subtracts,
    Increments,
    Decrements,
    Lowers,
    Raises,
    Ands,
    Ors,
    Xors,
  };

  Kinds Kind;
  /// Whether a write may land as late as the Drain of its group.
  bool IsAsync = false;
  bool IsVolatile = false;
  Collective Operation;
  const Symbol *Site;
  const Frame *In;
  const Guard *Path;
  const Term *Value = nullptr, *Stored = nullptr;
  /// What a read, an atomic or a collective yields.
  const Term *Result = nullptr;
  /// What a thread gives to a collective, or compares with in an atomic.
  const Term *Operand = nullptr;
  /// Of what an access moves, or of a collective's Result.
  NumberType Type = {};
  /// How many an access touches.
  int64_t Bytes = 0;
  /// Of a shuffle: 0 if it is no constant, and negative for a constant 0.
  int32_t Width = 0;
  const Loop *Repeats = nullptr;
  const Launch *Start = nullptr;
  const Step *Takes = nullptr;
  const HostCall *Asks = nullptr;
  /// For an event in another file, whose Site is the call that leads there: its
  /// own site.
  const Symbol *Behind = nullptr;
  /// What the address of an access must be a multiple of.
  uint8_t Alignment = 1;
  /// For an Atomic. Operation.Threads says for whom it is atomic.
  Atomics Does = Adds;
  /// Whether an Atomic has a fence of its own after it, and before it.
  bool Acquires = false, Releases = false;
  /// Whether a Read goes through the cache that is not coherent, as __ldg does.
  bool IsNonCoherent = false;

  bool isAccess() const { return Kind <= Atomic; }
  /// Whether the machine has an instruction for it. The other events are loop
  /// marks, launches and facts for single checks.
  bool isExecutable() const {
    return Kind <= Sync || Kind == Local || Kind == Protocol;
  }
};

struct Trace {
  const Symbol *Function;
  BlockShape Shape;
  enum Details : uint8_t {
    /// It is made for its promises alone, and so follows only the calls that
    /// may compute a pointer or an index.
    Sketch,
    Usual,
    /// It follows the host's calls that lead to the CUDA runtime, and has all
    /// their launches.
    HostState,
  } Detail = Usual;
  /// Whether it is of a template without an instance.
  bool IsTemplate = false;
  /// Whether it is made for callers in other files, which go on after it.
  bool IsCalled = false;
  std::vector<Event> Events;
  std::vector<const Promise *> Promises;
  /// Those that lead to a launch, or to another file.
  std::vector<CallSite> Calls;
  /// The functions whose bodies were followed.
  llvm::DenseSet<const Symbol *> Followed;
  /// For each address with a subscript: whether that is an `int` wherever it is
  /// written. Terms do not wrap there.
  std::map<const Term *, bool> IntSubscripts;
  /// For the host's state: the branches that end in an abort or a throw.
  llvm::DenseSet<const Guard *> Fatal;
  /// For the host's state, and if it is called: what the function returns.
  const Term *Result = nullptr;
  /// The memory that host code allocates or has in a std::vector.
  std::vector<std::pair<const Term *, HostMemory>> Origins;
  /// An assertion that every thread fails, or null.
  const Symbol *AlwaysFails = nullptr;

  std::deque<Frame> Frames;
  std::deque<Loop> Loops;
  std::deque<Launch> Launches;
  std::deque<Promise> PromiseStorage;
  llvm::BumpPtrAllocator Arena;

  bool hasIntSubscript(const Term *Address) const {
    const auto Known = IntSubscripts.find(Address);
    return Known != IntSubscripts.end() && Known->second;
  }
  ArrayRef<Event> eventsOf(const Loop &L) const {
    return ArrayRef(Events).slice(L.Begin + 1, L.End - L.Begin - 1);
  }
};

/// The Iteration guard of the innermost loop on a path; null if there is none.
inline const Guard *iterationOf(const Guard *Path) {
  while (Path && !Path->Repeats)
    Path = Path->Outer;
  return Path;
}

/// The guards on a path, outermost first, with those of each loop's later
/// iterations in place of its Iteration guard, and without assertions.
SmallVector<const Guard *, 16> guardsOf(const Guard *Path);

/// Whether no thread gets to both events in one iteration.
bool areInOtherArms(const Event &A, const Event &B);

/// All conditions on Path, from Outer inwards, as one.
const Term *conjunction(Terms &Pool, const Guard *Path,
                        const Guard *Outer = nullptr);

/// The statement in frame Within that leads to an event: the event's own site,
/// or the call that it lies behind. Null if the event is outside that frame.
const Symbol *siteWithin(const Event &Happened, const Frame *Within);

} // namespace cudatidy

#endif
