#include "analysis/Costs.h"

#include "cuda/Library.h"
#include "cuda/Spaces.h"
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
  Meter(const Trace &Of, Machine::Setup Settings)
      : Shape(Settings.Block), Block(Of, watched(std::move(Settings))) {}

  /// False if an assertion fails.
  bool run(llvm::MapVector<const Event *, AccessCost> &Costs) {
    return Block.run([&](const Event &E) { return Costs.contains(&E); },
                     [&](const Event &E, const ThreadSet &Present) {
                       measure(Costs.find(&E)->second, Present);
                     }) != Machine::FailedAssertion;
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
  Machine::Setup watched(Machine::Setup Settings) {
    Settings.OnAssign = [this](const Loop &L, bool, const ThreadSet &) {
      Window += !isShort(L);
    };
    return Settings;
  }

  static uint64_t keyOf(unsigned Window, unsigned Warp, const Event &E) {
    return (uint64_t{Window} * 64) + (uint64_t{Warp} * 2) +
           (E.Kind == Event::Write);
  }

  bool wantsSwap(const Column &Addresses, Request Swapped) const {
    const unsigned Width = Shape[0], Height = Shape[1];
    if (Height < 2 || Width * Height < WarpScope ||
        Width * Height > Block.threads())
      return false;
    Swapped.Lanes = ~0U;
    for (unsigned Lane = 0; Lane < WarpScope; ++Lane)
      Swapped.Addresses[Lane] =
          Addresses[(Lane % Height * Width) + (Lane / Height)];
    return sectorsOf(Swapped) <= 2 * leastSectors(Swapped);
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
    // Only the first warp to make an access is asked for its neighbours.
    for (unsigned Lane = 0;
         Warp == Places.lookup(Cost.At).second && Lane < WarpScope; ++Lane)
      if (const uint64_t At = Next.Addresses[Lane]; Next.Lanes >> Lane & 1)
        Touched[{keyOf(Window, Warp, *Cost.At), At / SectorBytes}] |=
            ((1U << Next.Bytes) - 1) << (At % SectorBytes);
  }

  void measure(AccessCost &Cost, const ThreadSet &Present) {
    constexpr size_t MaxRequests = 512;
    const Event &E = *Cost.At;
    const Column &Addresses = Block.values(E.Value);
    // A number that all threads load only moves all their addresses.
    if (Addresses.has(Column::Data | Column::Vague | Column::Unknown) ||
        Cost.Requests.size() >= MaxRequests)
      return;
    const bool IsMatrix = isa<GCCAsmStmt>(stmtOf(E.Site)) &&
                          StringRef(asmText(*cast<GCCAsmStmt>(stmtOf(E.Site))))
                              .contains("matrix");
    Request Next{IsMatrix                ? Request::Matrix
                 : E.Kind == Event::Read ? Request::Load
                                         : Request::Store,
                 widthOf(E),
                 0,
                 {}};
    if (Cost.Requests.empty() && !Cost.IsShared)
      Cost.WantsSwap = wantsSwap(Addresses, Next);
    for (const auto [Warp, Lanes] : llvm::enumerate(Present.Warps))
      for (int64_t Piece = 0; Lanes && Piece < E.Bytes; Piece += Next.Bytes) {
        Next.Lanes = Lanes;
        for (unsigned Lane = 0; Lane < WarpScope; ++Lane)
          Next.Addresses[Lane] =
              Lanes >> Lane & 1 ? Addresses[(Warp * WarpScope) + Lane] + Piece
                                : 0;
        add(Cost, Next, Warp);
      }
  }

  const Triple Shape;
  Machine Block;
  /// Counts the iterations of long loops. Neighbours are in the same one.
  unsigned Window = 0;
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
  Search Scenarios(Kernel, Unit);
  for (const LaunchContext &Context : Scenarios.contexts()) {
    Scenarios.attempt(
        Context, Sizes::Round, 0,
        [&](Scenario &Next) {
          for (const Event *E : llvm::make_first_range(Costs))
            Next.tryToReach(E->Path);
        },
        [&](Scenario &Next, Machine::Setup Settings) {
          Result.Block =
              Next.launch() ? Kernel.Shape : BlockShape{Settings.Block};
          Meter Run(Kernel, std::move(Settings));
          auto Measured = Costs;
          if (!Run.run(Measured))
            return;
          Result.Shown = {Next.launch(), Next.describe({})};
          for (auto &[E, Cost] : Measured) {
            Cost.Repeats = repeatsOf(*E);
            Cost.HasNeighbours =
                !Cost.Requests.empty() && Run.hasNeighbours(Cost);
            Cost.HasFreeStride = Cost.factor() > 1 &&
                                 hasFreeStride(*E, Cost.IsShared, Unit.terms());
            Result.Accesses.push_back(std::move(Cost));
          }
        });
    if (!Result.Accesses.empty())
      break;
  }
  Scenarios.finish();
  llvm::sort(Result.Accesses, [](const AccessCost &L, const AccessCost &R) {
    return std::pair(R.weight(), L.At) < std::pair(L.weight(), R.At);
  });
  return Result;
}

ArrayRef<KernelCosts> findCosts(Program &Unit) {
  constexpr unsigned MaxInstances = 4;
  auto &Known = Unit.kept<std::vector<KernelCosts>>();
  if (Known)
    return *Known;
  std::vector<KernelCosts> All;
  llvm::DenseMap<const FunctionDecl *, unsigned> Instances;
  for (const Trace *Kernel : Unit.kernelTraces())
    if (++Instances[&writtenForm(*functionOf(Kernel->Function))] <=
        MaxInstances)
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
