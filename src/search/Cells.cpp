#include "search/Cells.h"

#include "search/Inputs.h"
#include "values/Origin.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {

std::vector<InputCell>
chooseCells(ArrayRef<const Guard *> Tests, const Plan &Code, LaunchSpace &Space,
            llvm::function_ref<int64_t(const Term *)> ValueOf, int64_t Usual) {
  Terms &Pool = Space.Pool;
  llvm::DenseMap<const Term *, NumberType> Types;
  for (const Instruction &Each : Code.Code)
    for (const Piece &Part : Each.Of->Kind == Event::Read
                                 ? ArrayRef(Each.Pieces)
                                 : ArrayRef<Piece>())
      if (const Term *Load = Code.Registers[Part.Value].Of;
          Load->is(Op::Load) && Part.Type.isInteger() &&
          !pointsToShared(Load->A))
        Types[Load->A] = Part.Type;
  InputChooser Chooser(Pool, [&](const Term &Leaf, unsigned) {
    return Types.lookup(Leaf.A).Bytes == 1 ? 1 : Usual;
  });
  SmallVector<const Term *> Conditions;
  for (const Guard *Test : Tests)
    Conditions.append(conjunctsOf(Test->Condition, Pool));
  llvm::SetVector<const Term *> Chosen;
  for (const Term *Condition : Conditions) {
    bool IsKnown = true;
    Terms::Memo Done;
    const std::function<const Term *(const Term *)> Replace =
        [&](const Term *T) -> const Term * {
      if (isComputed(T) && IsKnown)
        return nullptr;
      if (T->is(Op::Carried))
        return Pool.substitute(T->carry().Initial, Replace, Done);
      if (const NumberType Type =
              Types.lookup(T->is(Op::Load) ? T->A : nullptr);
          Type.isInteger())
        return Pool.cast(Pool.load(T->A),
                         {8U * Type.Bytes, Type.Kind == NumberType::Signed});
      const Term *OfHost = IsKnown ? Space.inFirstThread(T) : nullptr;
      IsKnown = OfHost;
      return OfHost ? Pool.constant(ValueOf(OfHost)) : T;
    };
    if (const Term *OfCells = Pool.substitute(Condition, Replace, Done);
        IsKnown && Chooser.require(OfCells))
      forEachLeaf(OfCells, [&](const Term *Leaf) { Chosen.insert(Leaf); });
  }
  std::vector<InputCell> Cells;
  for (const Term *Leaf : Chosen)
    Cells.push_back({Leaf->A, Chooser.valueOf(Leaf)});
  return Cells;
}

} // namespace cudatidy
