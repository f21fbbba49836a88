#include "search/Ownership.h"

#include "search/Inputs.h"
#include "values/Origin.h"
#include "values/Range.h"

namespace cudatidy {

static bool isProductOf(const Term *T, Register A, Register B) {
  return T->is(Op::Mul) &&
         ((T->A->is(A) && T->B->is(B)) || (T->A->is(B) && T->B->is(A)));
}

/// `blockIdx.x + blockIdx.y * gridDim.x`.
static bool isBlockInPlane(const Term *T) {
  return T->is(Op::Add) &&
         ((T->A->is(Register::BlockX) &&
           isProductOf(T->B, Register::BlockY, Register::GridDimX)) ||
          (T->B->is(Register::BlockX) &&
           isProductOf(T->A, Register::BlockY, Register::GridDimX)));
}

/// Whether a counter's step is `blockDim.x * gridDim.x`. Row is blockDim.x if
/// that is a constant, and else 0.
static bool stridesOverGrid(const Term *Counter, int64_t Row) {
  const Term *Next = Counter->carry().Next;
  const Term *Step =
      Next && Next->is(Op::Add) && Next->A == Counter ? Next->B : nullptr;
  return Step && (isProductOf(Step, Register::BlockDimX, Register::GridDimX) ||
                  (Step->is(Op::Mul) && Step->A->is(Register::GridDimX) &&
                   Step->B->isConst(Row)));
}

/// The Stride of an offset of the form `global index * Stride + uniform part`,
/// in bytes; 0 for any other offset.
static int64_t strideOf(LinearForm Offset, const LaunchContext &Context) {
  const int64_t Row = Context.Block[0]->constant().value_or(0);
  const auto *Counter = llvm::find_if(Offset.Multiples, [&](const auto &Each) {
    return Each.first->is(Op::Carried) && stridesOverGrid(Each.first, Row);
  });
  const bool Strides = Counter != Offset.Multiples.end();
  if (Strides) {
    const auto [Own, Factor] = *Counter;
    Offset.Multiples.erase(Counter);
    Offset.add(Own->carry().Initial, Factor);
  }
  int64_t OfThread = 0, OfBlock = 0, OfRow = 0;
  for (const auto &[T, Factor] : Offset.Multiples) {
    const Term *Blocks = !T->is(Op::Mul)                 ? nullptr
                         : T->A->is(Register::BlockDimX) ? T->B
                         : T->B->is(Register::BlockDimX) ? T->A
                                                         : nullptr;
    if (T->is(Register::ThreadX))
      OfThread = Factor;
    else if (Blocks &&
             (Blocks->is(Register::BlockX) || isBlockInPlane(Blocks)) &&
             !OfBlock)
      std::tie(OfBlock, OfRow) =
          std::pair(Factor, isBlockInPlane(Blocks) ? Factor : 0);
    else if (Row && Factor % Row == 0 && T->is(Register::BlockX) && !OfBlock)
      OfBlock = Factor / Row;
    else if (Row && Factor % Row == 0 &&
             isProductOf(T, Register::BlockY, Register::GridDimX) && !OfRow)
      OfRow = Factor / Row;
    else if (anyOperand(T, [](const Term *Part) {
               return !Part->isOperator() && !Part->is(Op::Const) &&
                      !isInput(*Part);
             }))
      return 0;
  }
  const auto IsOne = [](const Term *Size) {
    return Size->isConst(1) || !isComputed(Size);
  };
  return OfThread > 0 &&
                 (OfBlock == OfThread ||
                  (!OfBlock && Context.Grid[0]->isConst(1))) &&
                 IsOne(Context.Block[1]) && IsOne(Context.Block[2]) &&
                 IsOne(Context.Grid[2]) &&
                 (OfRow ? OfRow == OfThread && !Strides
                        : IsOne(Context.Grid[1]))
             ? OfThread
             : 0;
}

bool areOwnedByThreads(ArrayRef<const Event *> Accesses,
                       const LaunchContext &Context, Terms &Pool) {
  std::optional<LinearForm> First;
  const Term *Base = nullptr;
  int64_t Begin = INT64_MAX, End = INT64_MIN;
  for (const Event *E : Accesses) {
    const Origin At = originOf(E->Value, Pool);
    LinearForm Own;
    Own.add(At.Offset);
    if (!First)
      std::tie(First, Base) = std::pair(Own, At.Base);
    if (At.Base != Base || Own.Multiples != First->Multiples ||
        !Range().contains({Own.Constant, Own.Constant}))
      return false;
    Begin = std::min(Begin, Own.Constant);
    End = std::max(End, Own.Constant + E->Bytes);
  }
  // An axis that the kernel reads cannot be assumed to have size 1.
  const auto UsesOtherAxis = [](const Event *E) {
    const auto Is = [](const Term *T) {
      return T->is(Register::ThreadY) || T->is(Register::ThreadZ) ||
             T->is(Register::BlockZ);
    };
    bool Uses = E->Stored && anyTerm(E->Stored, Is);
    for (const Guard *G = E->Path; G; G = G->Outer)
      Uses = Uses || anyOperand(G->Condition, Is);
    return Uses;
  };
  return (isInput(*Base) || Base->is(Op::Variable)) &&
         End - Begin <= strideOf(*First, Context) &&
         (Context.Block[1]->isConst(1) ||
          llvm::none_of(Accesses, UsesOtherAxis));
}

} // namespace cudatidy
