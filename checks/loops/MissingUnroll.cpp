#include "Check.h"
#include "source/Unrolling.h"
#include "source/Walk.h"
#include "values/Origin.h"
#include "values/TripCount.h"
#include "llvm/ADT/StringSwitch.h"

namespace cudatidy {
namespace {

class MissingUnroll : public Check {
public:
  using Check::Check;

private:
  const unsigned Threshold = option("Threshold", 2000U);
  /// A thread has 255 registers of 4 bytes.
  static constexpr int64_t RegisterBytes = 1020;

  static unsigned callCost(const FunctionDecl &Callee, Index &Functions) {
    if (!isLibrary(Callee))
      return Functions.outline(Callee).TotalSize / 4;
    StringRef Name = nameOf(Callee);
    Name.consume_back("f");
    return llvm::StringSwitch<unsigned>(Name)
        .Case("pow", 95)
        .Case("sin", 95)
        .Case("cos", 95)
        .Case("tan", 95)
        .StartsWith("log", 18)
        .StartsWith("exp", 11)
        .Case("tanh", 11)
        .Default(1);
  }

  /// An estimate of the instructions in a statement once its loops are
  /// unrolled.
  static uint64_t cost(const Stmt &Root,
                       const llvm::DenseMap<const Stmt *, uint64_t> &Counts,
                       Index &Functions) {
    uint64_t Total = 0;
    walk(&Root, [&](const Stmt &S) {
      if (&S != &Root && isLoop(S)) {
        Total += cost(S, Counts, Functions);
        return false;
      }
      if (const auto *Call = dyn_cast<CallExpr>(&S);
          Call && Call->getDirectCallee())
        Total += callCost(*Call->getDirectCallee(), Functions);
      else
        Total += isa<BinaryOperator, ArraySubscriptExpr>(S);
      return true;
    });
    return std::min<uint64_t>(
        Total * std::max<uint64_t>(Counts.lookup(&Root), 1), UINT32_MAX);
  }

  void checkTrace(const Trace &Code, Program &Unit) {
    llvm::DenseMap<const Stmt *, uint64_t> Counts;
    for (const Event &E : Code.Events)
      if (E.Kind == Event::LoopBegin)
        Counts[stmtOf(E.Site)] = constantTripCount(*E.Repeats).value_or(0);
    // One subscript that stays variable keeps its array in memory anyway.
    llvm::DenseSet<const VarDecl *> Pinned;
    SmallVector<std::pair<const Loop *, const VarDecl *>> Candidates;
    for (const Event &E : Code.Events) {
      const VarDecl *Array = E.Kind == Event::Subscript
                                 ? variableOf(variableAt(E.Value))
                                 : nullptr;
      if (!Array || Array->getType()->isDependentType() ||
          Array->getType()->isIncompleteType())
        continue;
      if (E.Value->B->Mentions ||
          Unit.context().getTypeSizeInChars(Array->getType()).getQuantity() >
              RegisterBytes)
        Pinned.insert(Array);
      for (const Guard *G = E.Path; G; G = G->Outer) {
        if (!G->Repeats || !(E.Value->B->Loops & G->Repeats->bit()))
          continue;
        Candidates.emplace_back(G->Repeats, Array);
        if (!Counts.lookup(stmtOf(G->Repeats->Site)))
          Pinned.insert(Array);
      }
    }
    llvm::DenseSet<const Loop *> Seen;
    for (const auto &[Rolled, Array] : Candidates) {
      const SourceLocation Where = beginOf(Rolled->Site);
      if (Pinned.contains(Array) || !Seen.insert(Rolled).second ||
          hintedLoops(*functionOf(Rolled->In->Function))
              .contains(stmtOf(Rolled->Site)) ||
          cost(*stmtOf(Rolled->Site), Counts, Unit.index()) <= Threshold)
        continue;
      if (warn(
              Where,
              "nvcc will not unroll this loop by itself, so " + quoted(*Array) +
                  " stays in local memory; add '#pragma unroll' to keep it in "
                  "registers",
              Where.isFileID()
                  ? Fix{insertBefore(Where, {"#pragma unroll"}, Unit.context())}
                  : Fix()))
        note(Array->getLocation(), quoted(*Array) + " is declared here");
    }
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : Unit.index().functions())
      if (runsOnlyOnDevice(*Function) && Unit.isAnalysed(*Function))
        // nvcc does not know the block's size from the launches.
        if (const Trace *Code = Unit.trace(*Function))
          checkTrace(*Code, Unit);
  }
};

} // namespace

DEFINE_CHECK(MissingUnroll)

} // namespace cudatidy
