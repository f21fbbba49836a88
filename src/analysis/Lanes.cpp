#include "analysis/Lanes.h"

#include "simulate/Simulation.h"
#include "source/Uses.h"
#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/bit.h"

namespace cudatidy {

/// The lane that a shuffle reads; its own if the operand is out of range.
static unsigned sourceLane(Collective::Kinds Kind, unsigned Lane,
                           uint32_t Operand, unsigned Width) {
  const unsigned First = Lane / Width * Width, Own = Lane - First;
  switch (Kind) {
  case Collective::ShuffleUp:
    return Operand <= Own ? Lane - Operand : Lane;
  case Collective::ShuffleDown:
    return Operand < Width - Own ? Lane + Operand : Lane;
  case Collective::ShuffleXor:
    return (Lane ^ Operand) < First + Width ? Lane ^ Operand : Lane;
  default:
    return First + (Operand % Width);
  }
}

static bool hasFinished(const Guard *Failed) {
  if (Failed && Failed->Repeats)
    return llvm::all_of(Failed->Repeats->Stays, hasFinished);
  return Failed && (Failed->Kind == Guard::Exit || Failed->OthersFinish);
}

static LaneReport compareWarp(Simulation &Run, const Event &E,
                              const Column &Reached, unsigned First,
                              bool MayBeShort) {
  const unsigned Lanes = std::min(Run.threads() - First, WarpScope);
  uint32_t Present = 0;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    if (!Reached[First + Lane].Known)
      return {LaneReport::Undecided};
    Present |= uint32_t{Reached[First + Lane].isTrue()} << Lane;
  }
  // The lanes that are here, or known to have finished.
  uint32_t Accounted = Present;
  const unsigned Width =
      llvm::has_single_bit<uint64_t>(E.Size) && E.Size <= WarpScope ? E.Size
                                                                    : 0;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    if (!(Present >> Lane & 1))
      continue;
    const Cell Mask =
        E.Operation.HasMask ? Run.values(E.Value)[First + Lane] : Cell{0, true};
    if (!Mask.Known)
      return {LaneReport::Undecided};
    if (E.Operation.HasMask && !(Mask.Value >> Lane & 1))
      return {MayBeShort && llvm::isMask_32(Mask.Value)
                  ? LaneReport::Undecided
                  : LaneReport::CallerNotInMask,
              Lane};
    for (unsigned Named = 0; Named < Lanes; ++Named) {
      if (!((Mask.Value & ~Accounted) >> Named & 1))
        continue;
      if (const Guard *Failed = Run.failedGuard(E.Path, First + Named);
          !hasFinished(Failed))
        return {LaneReport::NamedLaneAbsent, Named, Failed};
      Accounted |= uint32_t{1} << Named;
    }
    if (!E.Operation.isShuffle())
      continue;
    const Cell Operand = Run.values(E.Stored)[First + Lane];
    if (!Operand.Known || !Width)
      return {LaneReport::Undecided};
    const unsigned Source =
        sourceLane(E.Operation.Kind, Lane, Operand.Value, Width);
    // In a tree over a power of two of lanes, only lanes whose results are not
    // needed read past its end.
    const bool IsSpare =
        E.Operation.Kind == Collective::ShuffleDown &&
        llvm::has_single_bit<unsigned>(llvm::popcount(Present)) &&
        Operand.Value < llvm::popcount(Present);
    if (Source < Lanes && !(Present >> Source & 1) && !IsSpare)
      return {LaneReport::SourceLaneAbsent, Source,
              Run.failedGuard(E.Path, First + Source)};
  }
  return {};
}

llvm::DenseMap<const Event *, LaneReport>
compareLanes(const Trace &Of, const llvm::DenseSet<const Event *> &Wanted) {
  llvm::DenseMap<const Event *, LaneReport> Result;
  if (Wanted.empty())
    return Result;
  Simulation::Setup Settings;
  Settings.BlockSize =
      Of.Shape.isKnown()
          ? Of.Shape.Size
          : ThreadIndex{Of.Shape.Size[0] ? Of.Shape.Size[0]
                                         : std::min(Of.Shape.Limit, 256U),
                        1, 1};
  Settings.Threads = firstThreads(Settings.BlockSize, 256);
  Settings.Sample = [](const Term &) { return std::nullopt; };
  Settings.Iterations = [](const Loop &) { return 6; };
  // A template may be instantiated for blocks of less than a warp.
  const bool MayBeShort =
      !Of.Shape.Size[0] && Of.Function->isTemplateInstantiation();
  Simulation Run(Of, Settings);
  Run.run([&](const Event &E) { return Wanted.contains(&E); },
          [&](const Event &E, const Column &Reached) {
            LaneReport &Report = Result[&E];
            for (unsigned First = 0; First < Run.threads(); First += WarpScope)
              if (const LaneReport New =
                      compareWarp(Run, E, Reached, First, MayBeShort);
                  Report.Kind <= LaneReport::Undecided &&
                  New.Kind > Report.Kind)
                Report = New;
          });
  return Result;
}

/// The local that a call's result is assigned to or initialises, if any.
static const VarDecl *receiverOf(const Stmt &Call, const Uses &In) {
  const Stmt *Around = In.parent(Call);
  while (isa_and_nonnull<CastExpr>(Around))
    Around = In.parent(*Around);
  if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(Around))
    return Declaration->isSingleDecl()
               ? dyn_cast<VarDecl>(Declaration->getSingleDecl())
               : nullptr;
  const auto *Store = dyn_cast_or_null<BinaryOperator>(Around);
  const auto *Name = Store && Store->getOpcode() == BO_Assign
                         ? dyn_cast<DeclRefExpr>(Store->getLHS())
                         : nullptr;
  return Name && !mentions(&Call, *Name->getDecl())
             ? dyn_cast<VarDecl>(Name->getDecl())
             : nullptr;
}

/// Whether Use runs only after a test that Call does not wait for.
static bool isTested(const Stmt *Use, const Stmt &Call, const Uses &In) {
  for (const Stmt *S = In.parent(*Use); S && !In.contains(S, &Call);
       Use = S, S = In.parent(*S)) {
    const Expr *Test = nullptr;
    if (const auto *If = dyn_cast<IfStmt>(S))
      Test = If->isConstexpr() ? nullptr : If->getCond();
    else if (const auto *Choice = dyn_cast<ConditionalOperator>(S))
      Test = Choice->getCond();
    else if (const auto *Logic = dyn_cast<BinaryOperator>(S))
      Test = Logic->isLogicalOp() ? Logic->getLHS() : nullptr;
    if (Test && Test->IgnoreParens() != Use && Test != Use)
      return true;
  }
  return false;
}

bool isResultTested(const Event &E) {
  const Stmt *Call = E.Site;
  for (const Frame *F = E.In; F; Call = F->Call, F = F->Caller) {
    const Uses In(*F->Function);
    if (isa_and_nonnull<ReturnStmt>(In.parent(*Call)))
      continue;
    const VarDecl *Result = receiverOf(*Call, In);
    if (!Result || !Result->isLocalVarDecl())
      return false;
    const SourceManager &Sources = Result->getASTContext().getSourceManager();
    return llvm::all_of(In.references(*Result), [&](const DeclRefExpr *Use) {
      return Sources.isBeforeInTranslationUnit(Use->getLocation(),
                                               Call->getEndLoc()) ||
             isTested(Use, *Call, In);
    });
  }
  return false;
}

} // namespace cudatidy
