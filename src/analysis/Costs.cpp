#include "analysis/Costs.h"

#include "cuda/Library.h"
#include "cuda/Spaces.h"
#include "launch/Unseen.h"
#include "search/Scenario.h"
#include "values/Origin.h"
#include "values/TripCount.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

constexpr int64_t WidestAccess = 16;

/// WMMA and memcpy do not say which lane moves what.
static bool isCounted(const Event &E) {
  if ((E.Kind != Event::Read && E.Kind != Event::Write) || E.Bytes <= 0 ||
      E.Bytes > 8 * WidestAccess)
    return false;
  const auto *Call = dyn_cast<CallExpr>(stmtOf(E.Site));
  const Behaviour Does = Call && Call->getDirectCallee()
                             ? behaviourOf(*Call->getDirectCallee())
                             : Behaviour::Unknown;
  const Term *Base = baseOf(E.Value);
  return Does != Behaviour::MatrixLoad && Does != Behaviour::MatrixStore &&
         Does != Behaviour::Copy &&
         (pointsToShared(E.Value) || isInput(*Base) ||
          (Base->is(Op::Variable) &&
           Base->symbol()->Space == MemorySpace::Device &&
           namedOf(Base->symbol()) &&
           !isConstant(*variableOf(Base->symbol()))));
}

/// An object that is less aligned than it is large moves in several
/// instructions.
static unsigned widthOf(const Event &E) {
  return std::min<int64_t>(E.Bytes & -E.Bytes,
                           E.Alignment > 1 ? E.Alignment : WidestAccess);
}

/// The compiler unrolls a short loop, so the accesses of all its iterations
/// count as neighbours.
static bool isShort(const Loop &L) {
  return constantTripCount(L).value_or(UINT64_MAX) <= 8;
}

static uint64_t repeatsOf(const Event &E) {
  uint64_t Repeats = 1;
  for (const Guard *G = E.Path; G; G = G->Outer)
    if (G->Repeats)
      Repeats = std::min<uint64_t>(
          Repeats * std::min<uint64_t>(
                        constantTripCount(*G->Repeats).value_or(64), 1 << 16),
          1 << 30);
  return Repeats;
}

/// In `row * n + column`, the second term shows that n is the length of a row.
/// In `i * stride`, nothing shows that the stride is more than 1.
static bool hasFreeStride(const Event &E, bool IsShared, Terms &Pool) {
  LinearForm Offset;
  Offset.add(originOf(E.Value, Pool).Offset);
  bool HasStride = false, HasColumn = false;
  for (const auto &[Part, Factor] : Offset.Multiples) {
    bool IsScaled = false;
    forEachTerm(Part, [&](const Term *T) {
      IsScaled |= T->is(Op::Mul) && T->mentions(Term::Thread) &&
                  llvm::any_of(std::array{T->A, T->B}, [](const Term *Side) {
                    return Side->mentions(Term::Inputs | Term::Memory) &&
                           !Side->mentions(Term::Thread);
                  });
      return T->isOperator() || T->is(Op::Carried);
    });
    HasStride |= IsScaled;
    HasColumn |= !IsScaled && !Part->is(Op::Mul) && Factor <= WidestAccess &&
                 (Part->mentions(Term::Thread | Term::Block) || Part->Loops);
  }
  return HasStride && (IsShared || !HasColumn);
}

namespace {

class Meter {
public:
  explicit Meter(const Triple &Shape) : Shape(Shape) {}

  void measure(AccessCost &Cost, const WarpAccess &Made) {
    constexpr size_t MaxRequests = 512;
    const Event &E = Made.Of;
    // Skip addresses that are approximated, or scattered by data. A uniform
    // loaded value only shifts them all.
    if (Made.Addresses.Taint & (Approximate | FromFault) ||
        (Made.Addresses.Taint && isScattered(E.Value)) ||
        Cost.Requests.size() >= MaxRequests)
      return;
    Window = 0;
    for (const auto &[L, Count] : Made.Iterations)
      if (!isShort(*L))
        Window = mixBits(Window, mixBits(L->Begin, Count));
    if (std::vector<int64_t> &First = FirstAddresses[&E];
        First.size() == size_t{Made.Warp} * WarpScope)
      for (unsigned Lane = 0; Lane < WarpScope; ++Lane)
        First.push_back(Made.Addresses[Lane]);
    const bool IsMatrix = isa<GCCAsmStmt>(stmtOf(E.Site)) &&
                          StringRef(asmText(*cast<GCCAsmStmt>(stmtOf(E.Site))))
                              .contains("matrix");
    Request Next{IsMatrix                ? Request::Matrix
                 : E.Kind == Event::Read ? Request::Load
                                         : Request::Store,
                 widthOf(E),
                 Made.Lanes,
                 {}};
    for (int64_t Piece = 0; Piece < E.Bytes; Piece += Next.Bytes) {
      forEachLane(Made.Lanes, [&](unsigned Lane) {
        Next.Addresses[Lane] = Made.Addresses[Lane] + Piece;
      });
      add(Cost, Next, Made.Warp);
    }
  }

  bool wantsSwap(const AccessCost &Cost) const {
    const std::vector<int64_t> Addresses = FirstAddresses.lookup(Cost.At);
    const unsigned Width = Shape[0], Height = Shape[1];
    if (Cost.IsShared || Height < 2 || Width * Height < WarpScope ||
        size_t{Width} * Height > Addresses.size())
      return false;
    Request Swapped = Cost.Requests.front();
    Swapped.Lanes = ~0U;
    for (unsigned Lane = 0; Lane < WarpScope; ++Lane)
      Swapped.Addresses[Lane] =
          Addresses[(Lane % Height * Width) + (Lane / Height)];
    return sectorsOf(Swapped) <= 2 * leastSectors(Swapped);
  }

  /// Whether the warp touches most of each sector around the first request, or
  /// all of each 16 bytes that the compiler could move at once.
  bool hasNeighbours(const AccessCost &Cost) const {
    const Request &First = Cost.Requests.front();
    const auto [Window, Warp] = Places.lookup(Cost.At);
    unsigned Used = 0, Moved = 0;
    for (unsigned Lane = 0; Lane < WarpScope; ++Lane) {
      if (!(First.Lanes >> Lane & 1))
        continue;
      const uint64_t At = First.Addresses[Lane];
      const uint32_t Bytes =
          Touched.lookup({keyOf(Window, Warp, *Cost.At), At / SectorBytes});
      Used += llvm::popcount(
          Cost.IsShared ? Bytes >> (At & WidestAccess) & 0xFFFF : Bytes);
      Moved += Cost.IsShared ? WidestAccess : SectorBytes;
    }
    if (!Cost.IsShared)
      return 4 * Used > Moved;
    Request Wide = First;
    Wide.Bytes = WidestAccess;
    for (int64_t &At : Wide.Addresses)
      At &= ~(WidestAccess - 1);
    return First.Bytes < WidestAccess && Used == Moved &&
           wavefrontsOf(Wide) < 2 * leastWavefronts(WidestAccess);
  }

private:
  static uint64_t keyOf(unsigned Window, unsigned Warp, const Event &E) {
    return (uint64_t{Window} * 64) + (uint64_t{Warp} * 2) +
           (E.Kind == Event::Write);
  }

  void add(AccessCost &Cost, const Request &Next, unsigned Warp) {
    const unsigned Units = Cost.IsShared ? wavefrontsOf(Next) : sectorsOf(Next);
    const unsigned Least = !Cost.IsShared ? leastSectors(Next)
                           : Next.Kind == Request::Matrix
                               ? llvm::popcount(Next.Lanes) / 8
                               : leastWavefronts(Next.Bytes);
    Cost.Units += Units;
    Cost.Least += Least;
    if (Units * Cost.WorstLeast > Cost.WorstUnits * Least)
      std::tie(Cost.WorstUnits, Cost.WorstLeast) =
          std::pair(Units, std::max(Least, 1U));
    Places.try_emplace(Cost.At, Window, Warp);
    Cost.Requests.push_back(Next);
    // Neighbours are tracked only for the first warp that makes the access.
    for (unsigned Lane = 0;
         Warp == Places.lookup(Cost.At).second && Lane < WarpScope; ++Lane)
      if (const uint64_t At = Next.Addresses[Lane]; Next.Lanes >> Lane & 1)
        Touched[{keyOf(Window, Warp, *Cost.At), At / SectorBytes}] |=
            ((1U << Next.Bytes) - 1) << (At % SectorBytes);
  }

  const Triple Shape;
  /// Identifies the current iteration of the long loops. Neighbours must share
  /// it.
  unsigned Window = 0;
  /// For each access, the address of each thread in its warp's first request.
  llvm::DenseMap<const Event *, std::vector<int64_t>> FirstAddresses;
  /// The window and the warp of each access's first request.
  llvm::DenseMap<const Event *, std::pair<unsigned, unsigned>> Places;
  /// The bytes of each sector that a warp reads, or writes, in a window.
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, uint32_t> Touched;
};

} // namespace

static KernelCosts costsOf(const Trace &Kernel, Program &Unit) {
  llvm::MapVector<const Event *, AccessCost> Costs;
  for (const Event &E : Kernel.Events)
    if (isCounted(E))
      Costs.insert({&E, {&E, pointsToShared(E.Value)}});
  KernelCosts Result{&Kernel, {}, {}};
  if (Costs.empty())
    return Result;
  std::vector<Watch> Watched;
  Watched.reserve(Kernel.Events.size());
  for (const Event &E : Kernel.Events)
    Watched.push_back(Costs.contains(&E) || E.Operation.waitsForBlock()
                          ? Watch::Address
                          : Watch::No);
  const Plan Code(Kernel, Watched, /*HasAllValues=*/false);
  Recipe Wanted;
  Wanted.Block = assumeLaunch(Kernel).Block;
  Wanted.Sizes = SizeStyle::Large;
  for (const LaunchContext &Context : contextsOf(Kernel, Unit)) {
    LaunchSpace Space(Code, Context, Unit.terms());
    Scenario Numbers(Space, Wanted);
    if (Numbers.Outcome != Solution::Found)
      continue;
    LaunchSetup Launch = Numbers.setup(Code);
    Launch.Blocks = {{}};
    Launch.Iterations = 16;
    Launch.Steps *= Unit.Effort;
    Meter Run(Launch.Block);
    auto Measured = Costs;
    Launch.OnAccess = [&](const WarpAccess &Made) {
      if (auto *Cost = Measured.find(&Made.Of); Cost != Measured.end())
        Run.measure(Cost->second, Made);
    };
    if (runMachine(Code, Launch).Ending == RunResult::FailedAssertion)
      continue;
    Result.Block = Context.Started ? Kernel.Shape : BlockShape{Launch.Block};
    Result.Shown = {Context.Started,
                    describeLaunch(Context.Started, Launch.Grid, Launch.Block,
                                   {}, nullptr)};
    for (auto &[E, Cost] : Measured) {
      Cost.Repeats = repeatsOf(*E);
      Cost.HasNeighbours = !Cost.Requests.empty() && Run.hasNeighbours(Cost);
      Cost.WantsSwap = !Cost.Requests.empty() && Run.wantsSwap(Cost);
      Cost.HasFreeStride =
          Cost.factor() > 1 && hasFreeStride(*E, Cost.IsShared, Unit.terms());
      Result.Accesses.push_back(std::move(Cost));
    }
    break;
  }
  llvm::sort(Result.Accesses, [](const AccessCost &L, const AccessCost &R) {
    return std::pair(R.weight(), L.At) < std::pair(L.weight(), R.At);
  });
  return Result;
}

ArrayRef<KernelCosts> findCosts(Program &Unit) {
  auto &Known = Unit.kept<std::vector<KernelCosts>>();
  if (Known)
    return *Known;
  std::vector<KernelCosts> All;
  for (const Trace *Kernel : Unit.kernelTraces())
    All.push_back(costsOf(*Kernel, Unit));
  return Known.emplace(std::move(All));
}

unsigned paddingFor(const AccessCost &Worst, const KernelCosts &All,
                    int64_t ElementBytes, int64_t Columns) {
  // The machine puts each array at a multiple of this.
  constexpr int64_t ArrayStep = int64_t{1} << 40;
  const auto Helps = [&](const AccessCost &Cost, int64_t Extra) {
    return baseOf(Cost.At->Value) != baseOf(Worst.At->Value) ||
           llvm::all_of(Cost.Requests, [&](const Request &Old) {
             Request New = Old;
             for (int64_t &At : New.Addresses)
               At += At % ArrayStep / (Columns * ElementBytes) * Extra *
                     ElementBytes;
             return wavefrontsOf(New) <= (&Cost == &Worst
                                              ? leastWavefronts(Old.Bytes)
                                              : wavefrontsOf(Old));
           });
  };
  for (unsigned Extra = 1; Extra <= WarpScope; ++Extra)
    if (Helps(Worst, Extra) &&
        llvm::all_of(All.Accesses, [&](const AccessCost &Each) {
          return Helps(Each, Extra);
        }))
      return Extra;
  return 0;
}

} // namespace cudatidy
