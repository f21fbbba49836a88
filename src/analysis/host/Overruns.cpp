#include "analysis/host/Overruns.h"

#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Decl.h"

namespace cudatidy {

/// The bytes of the memory at a base; null if they are not known at the call.
static const Term *roomAt(const Term *Base, const Event &Call,
                          const HostState &State) {
  const Event *Made = State.allocationOf(Base);
  const Term *Room =
      Made && Made->Asks->To == Base ? Made->Asks->Bytes : nullptr;
  if (const VarDecl *Array =
          Base->is(Op::Variable) ? variableOf(Base->symbol()) : nullptr;
      Array && !Array->getType()->isIncompleteType() &&
      Array->getType()->isConstantSizeType())
    Room = State.Pool.constant(Array->getASTContext()
                                   .getTypeSizeInChars(Array->getType())
                                   .getQuantity());
  // An unknown guard on the call, such as `typeid(T) == typeid(float)`, may be
  // correlated with the size.
  const Guard *Test = Call.Path;
  while (Test && (Test->Kind != Guard::Branch ||
                  !Test->Condition->mentions(Term::Unknowns)))
    Test = Test->Outer;
  return Test && Made && !(Made->Path && Made->Path->Depth >= Test->Depth)
             ? nullptr
             : Room;
}

static llvm::SmallSetVector<const Term *, 4> sizesIn(const Term *Value) {
  llvm::SmallSetVector<const Term *, 4> All;
  forEachTerm(Value, [&](const Term *T) {
    if (!T->isOperator() && !T->is(Op::Const))
      All.insert(T);
    return T->isOperator();
  });
  return All;
}

/// Looks for sizes that make Excess positive. A matrix with swapped sizes fits
/// if it is square, so unequal sizes are tried in both orders. They must be
/// untested parameters that the function sizes its allocations by.
static std::optional<HostOverrun>
trySizes(const Term *Excess, const Event &Call, const HostState &State) {
  const auto Sizes = sizesIn(Excess);
  for (const Term *Size : Sizes) {
    const auto Has = [&](const Term *Value) {
      return Value && sizesIn(Value).contains(Size);
    };
    if (!Size->parameter() ||
        llvm::any_of(guardsOf(Call.Path),
                     [&](const Guard *G) { return Has(G->Condition); }) ||
        llvm::none_of(State.Of.Events, [&](const Event &E) {
          return E.Asks && E.Asks->Kind == HostCall::Allocate &&
                 Has(E.Asks->Bytes);
        }))
      return std::nullopt;
  }
  for (const bool Rises : {true, false}) {
    HostOverrun Tried;
    for (const auto [I, Size] : llvm::enumerate(Sizes))
      Tried.Sizes.emplace_back(Size, 32 * (Rises ? I + 1 : Sizes.size() - I));
    const Term *Value = State.Pool.substitute(Excess, [&](const Term *T) {
      const auto *At = llvm::find(Sizes, T);
      return At == Sizes.end()
                 ? nullptr
                 : State.Pool.constant(Tried.Sizes[At - Sizes.begin()].second);
    });
    if (Value->constant() > 0)
      return Tried;
  }
  return std::nullopt;
}

std::optional<HostOverrun> findOverrun(const Event &Call, const Term *Pointer,
                                       const HostState &State) {
  const Origin From = originOf(Pointer, State.Pool);
  const Term *Room = roomAt(From.Base, Call, State);
  if (!Room)
    return std::nullopt;
  LinearForm Excess, Whole;
  Excess.add(Call.Asks->Bytes);
  Excess.add(From.Offset);
  Excess.add(Room, -1);
  Whole.add(Room);
  // Copying `2 * n` bytes overruns an allocation of `n` for every n. With `m`
  // bytes, nothing is known.
  if (Excess.Constant >= (Excess.isConstant() ? 1 : 0) &&
      llvm::all_of(Excess.Multiples, [&](const auto &Part) {
        return Part.second > 0 &&
               llvm::is_contained(llvm::make_first_range(Whole.Multiples),
                                  Part.first);
      }))
    return HostOverrun{Excess.isConstant() ? std::optional(Excess.Constant)
                                           : std::nullopt};
  return Call.Asks->Kind == HostCall::Run && !Excess.isConstant()
             ? trySizes(Excess.toTerm(State.Pool), Call, State)
             : std::nullopt;
}

} // namespace cudatidy
