// Runs CUDA kernels on the CPU, each thread as a coroutine with a vector clock.
// The host compiler gives the arithmetic and the control flow, so the truth
// shares nothing with the analyses.
#ifndef CUDA_TIDY_TEST_ORACLE_NATIVE_H
#define CUDA_TIDY_TEST_ORACLE_NATIVE_H

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <map>
#include <ucontext.h>
#include <vector>

#define __global__
#define __device__
#define __syncthreads() native::meet(native::Block, __LINE__, round)
#define __syncwarp() native::meet(native::Warp, __LINE__, round)
#define __shfl_sync(Mask, Value, Lane)                                         \
  native::exchange(Value, __LINE__, round)[(Lane) % 32]
#define __shfl_xor_sync(Mask, Value, Bits)                                     \
  __shfl_sync(Mask, Value, native::Current ^ (Bits))
#define __ballot_sync(Mask, Test)                                              \
  native::ballot(native::exchange(Test, __LINE__, round))
#define SHARED(Name, Size) const Pointer Name = native::shared(__LINE__, Size)
#define ALLOCATE(Name, Size)                                                   \
  native::Buffer Name##Cells(Size, {0, true});                                 \
  const Pointer Name { &Name##Cells }
#define LAUNCH(Blocks, Columns, Rows, ...)                                     \
  native::launch(Blocks, Columns, Rows, [&] { kernel(__VA_ARGS__); })

struct Position {
  unsigned x, y;
};
inline Position threadIdx, blockIdx, blockDim, gridDim;
using std::min;

namespace native {

constexpr unsigned MaxThreads = 256;
using Clock = std::array<unsigned, MaxThreads>;

/// The first fault, and whether the program does what tools may judge either
/// way.
inline const char *Fault;
inline bool IsDebatable;
inline void fail(const char *Kind) { Fault = Fault ? Fault : Kind; }

enum State { Runs, Block, Warp, Lanes, Ended };
struct Thread {
  ucontext_t Context;
  std::array<char, 1 << 16> Stack;
  State Is;
  std::pair<int, int> Place;
  unsigned Offered;
  std::array<unsigned, 32> Received;
  /// What it knows, and what it knew at its last fence.
  Clock Known, Fenced;
};
inline std::array<Thread, MaxThreads> Threads;
inline ucontext_t Scheduler;
inline unsigned Current, Launches;
inline std::function<void()> Kernel;

inline void join(Clock &Into, const Clock &Other) {
  for (unsigned I = 0; I < MaxThreads; ++I)
    Into[I] = std::max(Into[I], Other[I]);
}

inline void meet(State Whom, int Line, int Round) {
  Thread &Own = Threads[Current];
  Own.Is = Whom;
  Own.Place = {Line, Round};
  swapcontext(&Own.Context, &Scheduler);
}

/// It orders no memory.
inline std::array<unsigned, 32> exchange(unsigned Value, int Line, int Round) {
  Threads[Current].Offered = Value;
  meet(Lanes, Line, Round);
  return Threads[Current].Received;
}

inline unsigned ballot(const std::array<unsigned, 32> &Votes) {
  unsigned Mask = 0;
  for (unsigned Lane = 0; Lane < 32; ++Lane)
    Mask |= (Votes[Lane] ? 1U : 0U) << Lane;
  return Mask;
}

enum Kind { Read, Write, Update };
struct Cell {
  unsigned Value = 0;
  bool IsWritten = false;
  unsigned Launch = 0;
  /// For each thread and kind, the time of its last access.
  std::map<std::pair<unsigned, Kind>, unsigned> Last = {};
  std::vector<Clock> Released = {};
};
using Buffer = std::vector<Cell>;
inline std::map<std::pair<unsigned, int>, Buffer> SharedMemory;

/// Returns the old value.
inline unsigned access(Buffer &In, long Index, Kind Is, unsigned Value) {
  if (Index < 0 || Index >= static_cast<long>(In.size()))
    return fail("out-of-bounds"), 0;
  Cell &At = In[Index];
  if (At.Launch != Launches)
    At = {At.Value, At.IsWritten, Launches};
  Thread &Own = Threads[Current];
  for (const auto &[By, Time] : At.Last) {
    if (Time <= Own.Known[By.first] || (By.second == Is && Is != Write))
      continue;
    if (Is == Write && Value == At.Value)
      IsDebatable = true;
    else
      fail("race");
  }
  if (Is != Write && !At.IsWritten)
    fail("unwritten read");
  At.Last[{Current, Is}] = Own.Known[Current];
  const unsigned Old = At.Value;
  At.IsWritten |= Is != Read;
  At.Value = Is == Read ? Old : Is == Write ? Value : Old + Value;
  return Old;
}

/// Lets the threads of a block or a warp go on, once none of them runs.
inline bool release(unsigned First, unsigned Count, bool IsBlock) {
  const auto Begin = Threads.begin() + First, End = Begin + Count;
  const auto IsOurs = [&](const Thread &Each) {
    return IsBlock ? Each.Is == Block : Each.Is == Warp || Each.Is == Lanes;
  };
  const auto Waiter = std::find_if(Begin, End, IsOurs);
  if (Waiter == End || std::any_of(Begin, End, [&](const Thread &Each) {
        return Each.Is == Runs ||
               (IsBlock && Each.Is != Block && Each.Is != Ended);
      }))
    return false;
  Clock All = {};
  std::array<unsigned, 32> Offers = {};
  for (auto Each = Begin; Each != End; ++Each) {
    if (Each->Is != Waiter->Is || Each->Place != Waiter->Place)
      fail("divergence");
    join(All, Each->Known);
    Offers[(Each - Begin) % 32] = Each->Offered;
  }
  for (auto Each = Begin; Each != End; ++Each) {
    if (Each->Is != Lanes) {
      Each->Known = All;
      ++Each->Known[Each - Threads.begin()];
    }
    Each->Received = Offers;
    Each->Is = Runs;
  }
  return true;
}

inline void launch(unsigned Blocks, unsigned Columns, unsigned Rows,
                   std::function<void()> Body) {
  const unsigned Size = Columns * Rows, Count = Blocks * Size;
  Kernel = std::move(Body);
  gridDim = {Blocks, 1};
  blockDim = {Columns, Rows};
  ++Launches;
  SharedMemory.clear();
  for (unsigned I = 0; I < Count; ++I) {
    Thread &Own = Threads[I];
    getcontext(&Own.Context);
    Own.Context.uc_stack = {Own.Stack.data(), 0, Own.Stack.size()};
    Own.Context.uc_link = &Scheduler;
    makecontext(&Own.Context, [] { Kernel(), Threads[Current].Is = Ended; }, 0);
    Own.Is = Runs;
    Own.Known = Own.Fenced = {};
    Own.Known[I] = 1;
  }
  for (bool Moves = true; Moves && !Fault;) {
    Moves = false;
    for (Current = 0; Current < Count; ++Current) {
      threadIdx = {Current % Size % Columns, Current % Size / Columns};
      blockIdx = {Current / Size, 0};
      if (Threads[Current].Is == Runs) {
        swapcontext(&Scheduler, &Threads[Current].Context);
        Moves = true;
      }
    }
    for (unsigned First = 0; First < Count; First += 32)
      Moves |= release(First, 32, false);
    for (unsigned First = 0; First < Count; First += Size)
      Moves |= release(First, Size, true);
  }
}

/// Prints the verdict on a program, over all the arguments that it admits.
inline void judge(const char *Name, void (*Run)(int), int Largest) {
  Fault = nullptr;
  IsDebatable = false;
  for (int Size = 1; Size <= Largest && !Fault; ++Size)
    Run(Size);
  std::printf("%s %s\n", Name,
              Fault         ? Fault
              : IsDebatable ? "debatable"
                            : "correct");
}

} // namespace native

struct Pointer;
struct Reference {
  native::Buffer *In;
  long Index;

  operator unsigned() const { return access(*In, Index, native::Read, 0); }
  void operator=(unsigned Value) const {
    access(*In, Index, native::Write, Value);
  }
  void operator+=(unsigned Value) const { *this = *this + Value; }
};
struct Pointer {
  native::Buffer *In;
  long Index = 0;

  Reference operator[](long More) const { return {In, Index + More}; }
  Pointer operator+(long More) const { return {In, Index + More}; }
};

namespace native {
inline Pointer shared(int Line, unsigned Size) {
  return {&SharedMemory.try_emplace({blockIdx.x, Line}, Size).first->second};
}
} // namespace native

inline void __threadfence() {
  native::Thread &Own = native::Threads[native::Current];
  Own.Fenced = Own.Known;
  ++Own.Known[native::Current];
}

inline void atomicAdd(Pointer To, unsigned Value) {
  access(*To.In, To.Index, native::Update, Value);
}

/// Sets a flag, and so publishes all before the thread's last fence.
inline void atomicExch(Pointer Flag, unsigned Value) {
  atomicAdd(Flag, Value);
  (*Flag.In)[Flag.Index].Released.push_back(
      native::Threads[native::Current].Fenced);
}

/// Polls a flag.
inline unsigned atomicOr(Pointer Flag, unsigned) {
  native::meet(native::Runs, 0, 0);
  const unsigned Value = access(*Flag.In, Flag.Index, native::Update, 0);
  for (const native::Clock &Each : (*Flag.In)[Flag.Index].Released)
    native::join(native::Threads[native::Current].Known, Each);
  return Value;
}

#endif
