#include "launch/Unseen.h"

#include "values/Origin.h"
#include "llvm/ADT/bit.h"

#include <map>
#include <numeric>

namespace cudatidy {
namespace {

constexpr int64_t NoBound = 2048;

std::optional<unsigned> axisOf(const Term *T) {
  if (T->is(Register::Rank))
    return 0;
  return T->axisFrom(Register::ThreadX);
}

/// Rounds a bound down to a usual block size: whole warps, or a power of two.
unsigned usualExtent(int64_t Bound) {
  return Bound >= WarpScope ? Bound / WarpScope * WarpScope
                            : llvm::bit_floor<uint64_t>(Bound);
}

/// Splits `tid / 32`, even behind a shuffle, into `tid` and the divisor 32. Any
/// other term has the divisor 1.
std::pair<const Term *, int64_t> ungrouped(const Term *T) {
  T = T->is(Op::Shuffled) ? T->A : T;
  if ((T->is(Op::Div) || T->is(Op::Shr)) && T->B->is(Op::Const) &&
      T->B->value() > 0 && T->B->value() <= 128)
    return {T->A, T->is(Op::Div)
                      ? T->B->value()
                      : int64_t{1} << std::min<int64_t>(T->B->value(), 10)};
  return {T, 1};
}

class Evidence {
public:
  explicit Evidence(const Trace &Of) : Of(Of) {
    for (const Event &E : Of.Events) {
      if (E.Kind == Event::Sync && E.Operation.Kind != Collective::Creation)
        (E.Operation.Threads != DynamicScope && E.Operation.Threads <= WarpScope
             ? HasWarpSync
             : HasWarps) = true;
      HasWarps |= E.Takes && !E.Takes->Queue;
      addTerms(E.Value);
      addTerms(E.Path ? E.Path->Condition : nullptr);
      if (E.isAccess() && pointsToShared(E.Value))
        addAccess(E);
    }
  }

  AssumedLaunch conclude() {
    std::array<bool, 3> Counts = IsUsed;
    // If threadIdx.y is used, as by a helper, but no store to shared memory
    // depends on it, assume one row: the stores of several rows would collide.
    for (unsigned Axis = 1; Axis < 3 && llvm::is_contained(IsStoredBy, true);
         ++Axis)
      Counts[Axis] &= IsStoredBy[Axis];
    const bool IsFlat = !Counts[1] && !Counts[2];
    Counts[0] |= IsFlat;
    const unsigned Row =
        (!IsFlat && Tested <= WarpScope) || (HasWarpSync && !HasWarps)
            ? WarpScope
            : std::clamp<unsigned>(llvm::PowerOf2Ceil(Tested + 1),
                                   2 * WarpScope, 256);
    const Triple Default = {Row, Counts[0] ? 4U : 64U, 2};
    unsigned Room = Of.Shape.Limit;
    for (const unsigned Size : Of.Shape.Size)
      Room /= std::max(Size, 1U);
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      unsigned &Size = Result.Block[Axis] = Of.Shape.Size[Axis];
      // With a row for each warp, threadIdx.x is the lane.
      if (Size == 0 && Axis == 0 && !IsFlat && HasWarpSync &&
          Tested <= WarpScope && IsLaneOfRow && Room >= WarpScope) {
        Size = WarpScope;
        Room /= Size;
      }
      if (Size != 0)
        continue;
      // `__launch_bounds__(256)` mostly means exactly 256 threads, so the last
      // axis in use gets what the others leave.
      const bool IsBounded = Of.Shape.Limit < BlockShape().Limit &&
                             (Axis == 0 ? IsFlat : !Counts[2]);
      const int64_t Own = Length[Axis] < NoBound ? Length[Axis]
                          : IsBounded            ? Room
                                                 : Default[Axis];
      Size =
          Counts[Axis]
              ? std::max<int64_t>(std::min({Own, Most[Axis], int64_t{Room}}), 1)
              : 1;
      Room /= Size;
    }
    Result.ShowsRow =
        Length[0] < NoBound || Of.Shape.Limit < BlockShape().Limit;
    Result.ShowsWarps =
        !HasWarpSync || !CountsLayers || !IsUsed[0] || Of.Shape.Size[0] != 0;
    return Result;
  }

private:
  void bound(unsigned Axis, int64_t Threads, bool IsLength) {
    if (Threads < 2 || Threads > 1024)
      return;
    Most[Axis] = std::min(Most[Axis], Threads);
    if (IsLength)
      Length[Axis] = std::min(Length[Axis], Threads);
  }

  /// Bounds the block by the stride in `blockIdx.x * 256 + threadIdx.x` or
  /// `threadIdx.y * 16 + threadIdx.x`.
  void addSum(const Term &Sum) {
    LinearForm Form;
    Form.add(&Sum);
    for (const auto &[Inner, Step] : Form.Multiples)
      for (const auto &[Outer, Stride] : Form.Multiples) {
        const std::optional<unsigned> Axis = axisOf(Inner);
        if (!Axis || Step <= 0 || Stride % Step != 0)
          continue;
        IsLaneOfRow |= *Axis == 0 && Outer->is(Register::ThreadY) &&
                       Stride == Step * WarpScope;
        if (Outer->is(onAxis(Register::BlockX, *Axis)))
          bound(*Axis, Stride / Step, /*IsLength=*/true);
        else if (axisOf(Outer) == *Axis + 1 && Stride > Step)
          bound(*Axis, usualExtent(Stride / Step), /*IsLength=*/true);
      }
  }

  /// Bounds the block by a loop that starts at the thread's index:
  ///   for (i = threadIdx.x; i < n; i += 128)
  ///   for (i = threadIdx.x; i < 96; i += blockDim.x)
  void addCounter(const Term &Counter) {
    const Carry &Variable = Counter.carry();
    const Term *Next = Variable.Next, *Test = Variable.In->Test;
    if (!Next || !Next->is(Op::Add) || Next->A != &Counter)
      return;
    LinearForm Start;
    Start.add(Variable.Initial);
    llvm::erase_if(Start.Multiples, [](const auto &M) {
      return !M.first->mentions(Term::Thread);
    });
    if (Start.Multiples.size() != 1 || Start.Multiples[0].second <= 0)
      return;
    const auto [Thread, Each] = ungrouped(Start.Multiples[0].first);
    const int64_t Factor = Start.Multiples[0].second;
    const std::optional<unsigned> Axis = axisOf(Thread);
    if (Axis && Next->B->is(Op::Const) && Next->B->value() > Factor &&
        Next->B->value() < INT32_MAX)
      bound(*Axis, Next->B->value() / Factor * Each, /*IsLength=*/true);
    else if (Axis && Next->B->is(Op::Special) && Test && Test->is(Op::Lt) &&
             Test->B->is(Op::Const))
      if (const int64_t Round = std::gcd(Test->B->value() % 1024, 1024);
          Round >= (*Axis == 0 ? 32 : 4))
        bound(*Axis, Round, /*IsLength=*/false);
  }

  void addTerms(const Term *Root) {
    forEachTerm(Root, [&](const Term *T) {
      if (!T->mentions(Term::Thread) || !Seen.insert(T).second)
        return false;
      for (const auto &[Own, Other] : {std::pair(T->A, T->B), {T->B, T->A}})
        CountsLayers |= Own && Own->is(Register::ThreadZ) &&
                        (!T->is(Op::Mul) || Other->is(Op::Const));
      if (const std::optional<unsigned> Axis = axisOf(T))
        IsUsed[*Axis] = true;
      else if (T->is(Op::Add))
        addSum(*T);
      else if (T->is(Op::Carried))
        addCounter(*T);
      else if (T->isOperator() && T->B && T->B->is(Op::Const) &&
               axisOf(T->A) == 0U) {
        if (T->is(Op::Lt) || T->is(Op::Eq) || T->is(Op::BitXor))
          Tested = std::max(Tested, std::min(T->B->value(), NoBound));
        IsLaneOfRow |=
            T->B->value() < WarpScope && (T->is(Op::Rem) || T->is(Op::Div) ||
                                          T->is(Op::Shr) || T->is(Op::BitAnd));
        HasWarps |= T->is(Op::Shr)
                        ? T->B->value() == 5
                        : !T->is(Op::Rem) && T->B->value() >= WarpScope;
      }
      if (const auto [Thread, Each] = ungrouped(T->is(Op::Lt) ? T->A : T);
          Each > 1 && T->is(Op::Lt) && T->B->is(Op::Const) &&
          axisOf(Thread) == 0U)
        Tested = std::max(Tested, std::min(T->B->value(), NoBound) * Each);
      return true;
    });
  }

  /// An unguarded `s[threadIdx.x]` in `__shared__ float s[128]` shows that a
  /// row has at most 128 threads.
  void addSubscript(const Term &Element, const Event &E, bool IsTested) {
    LinearForm Index;
    Index.add(Element.B);
    // `tile[threadIdx.y + j]`, for j in steps of a constant.
    if (Index.Multiples.size() == 2)
      for (const unsigned Side : {0, 1}) {
        const auto [Other, Sign] = Index.Multiples[1 - Side];
        const auto Axis = axisOf(Index.Multiples[Side].first);
        const Term *Next =
            Other->is(Op::Carried) ? Other->carry().Next : nullptr;
        if (Axis && Index.Multiples[Side].second == 1 && Sign == 1 &&
            E.Kind != Event::Read && Next && Next->is(Op::Add) &&
            Next->B->is(Op::Const))
          bound(*Axis, Next->B->value(), /*IsLength=*/true);
        if (Axis == 0U && Index.Multiples[Side].second == -1 && Sign == 1 &&
            Index.Constant == -1 && Other->is(Op::Input))
          Result.RowLengths.push_back(Other);
      }
    const auto Axis = Index.Multiples.size() == 1
                          ? axisOf(Index.Multiples[0].first)
                          : std::nullopt;
    if (!Axis || IsTested)
      return;
    const int64_t Step = Index.Multiples[0].second;
    if (Step < 0)
      bound(*Axis, (Index.Constant / -Step) + 1, /*IsLength=*/true);
    else if (Element.C && Element.C->value() > Index.Constant &&
             Index.Constant >= 0)
      bound(
          *Axis,
          usualExtent((Element.C->value() - Index.Constant + Step - 1) / Step),
          /*IsLength=*/true);
    // Stores to `s[tid]` and `s[tid + 32]` are not meant to overlap, so a row
    // has at most 32 threads.
    if (Step == 1 && E.Kind == Event::Write) {
      const int64_t Other =
          Rows.try_emplace({Element.A, *Axis}, Index.Constant).first->second;
      if (const int64_t Apart = std::abs(Other - Index.Constant);
          Apart % 8 == 0)
        bound(*Axis, Apart, /*IsLength=*/false);
    }
  }

  void addAccess(const Event &E) {
    bool IsTested = false;
    const auto NoteAxes = [&](const Term *Root) {
      forEachTerm(E.Kind == Event::Read ? nullptr : Root, [&](const Term *T) {
        if (T->is(Register::Rank))
          IsStoredBy.fill(true);
        else if (const std::optional<unsigned> Axis = axisOf(T))
          IsStoredBy[*Axis] = true;
        return T->mentions(Term::Thread) && InStores.insert(T).second;
      });
    };
    NoteAxes(E.Value);
    for (const Guard *G = E.Path; G; G = G->Outer) {
      IsTested |= G->Condition->mentions(Term::Thread);
      NoteAxes(G->Condition);
    }
    for (const Term *At = E.Value; At->isDerived(); At = At->A)
      if (At->is(Op::Element))
        addSubscript(*At, E, IsTested);
  }

  const Trace &Of;
  AssumedLaunch Result;
  std::array<int64_t, 3> Most = {NoBound, NoBound, NoBound}, Length = Most;
  std::array<bool, 3> IsUsed = {}, IsStoredBy = {};
  /// The largest constant that threadIdx.x is compared with.
  int64_t Tested = 0;
  bool HasWarps = false, HasWarpSync = false;
  /// Whether threadIdx.x is used like a lane index: as in `threadIdx.x % 4`, or
  /// added to `32 * threadIdx.y`.
  bool IsLaneOfRow = false;
  /// Whether threadIdx.z is used other than to compute the thread's linear
  /// index.
  bool CountsLayers = false;
  llvm::DenseSet<const Term *> Seen, InStores;
  std::map<std::pair<const Term *, unsigned>, int64_t> Rows;
};

} // namespace

AssumedLaunch assumeLaunch(const Trace &Of) { return Evidence(Of).conclude(); }

} // namespace cudatidy
