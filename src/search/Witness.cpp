#include "search/Witness.h"

#include "ir/Print.h"
#include "ir/Spell.h"
#include "values/Origin.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

/// Joins the values, without trailing axes that equal Plain.
static std::string joined(const Triple &Values, unsigned Plain,
                          StringRef Between) {
  std::string Text = std::to_string(Values[0]);
  for (unsigned Axis = 1; Axis < 3; ++Axis)
    if (Values[Axis] != Plain || Values[2] != Plain)
      Text += Between.str() + std::to_string(Values[Axis]);
  return Text;
}

static std::string positionOf(const Triple &At) {
  const std::string Text = joined(At, 0, ", ");
  return At[1] || At[2] ? "(" + Text + ")" : Text;
}

std::string threadName(const Triple &Thread) {
  return "thread " + positionOf(Thread);
}

std::string blockName(const Triple &Block) {
  return "block " + positionOf(Block);
}

std::string describeBlock(const Triple &Size) { return joined(Size, 1, " x "); }

std::string Witness::nameOf(const Party &Who) const {
  const Triple &At = Setup.Blocks[Who.Block];
  return threadName(threadOf(Who)) +
         (At == Triple{} && !hasClusters() ? "" : " of " + blockName(At));
}

std::string inputName(const Term &Input) {
  return spell(&Input).value_or(toString(&Input));
}

SmallVector<const Term *> inputsIn(const Term *Value) {
  SmallVector<const Term *> Inputs;
  forEachTerm(Value, [&](const Term *T) {
    if (!isInput(*T))
      return T->isOperator() || T->isDerived() || T->is(Op::Carried) ||
             T->is(Op::Apply) || T->is(Op::AfterLoop);
    if (const Symbol *Named = declarationOf(*T);
        Named ? Named->holdsInteger()
              : T->is(Op::Part) && T->B->is(Op::Const) && T != baseOf(Value))
      Inputs.push_back(T);
    return false;
  });
  return Inputs;
}

SmallVector<const Term *> inputsOf(ArrayRef<const Event *> Events) {
  llvm::SetVector<const Term *> Inputs;
  const auto Collect = [&](const Term *Root) {
    for (const Term *Each : inputsIn(Root))
      Inputs.insert(Each);
  };
  for (const Event *E : Events) {
    for (const Guard *G = E ? E->Path : nullptr; G; G = G->Outer)
      Collect(G->Condition);
    Collect(E ? E->Value : nullptr);
    if (E && E->Takes)
      llvm::for_each(E->Takes->operands(), Collect);
  }
  return {Inputs.begin(), Inputs.end()};
}

SmallVector<const Term *> sizesBehind(const Event &Access) {
  SmallVector<const Term *> Inputs = inputsIn(Access.Value);
  llvm::DenseSet<const Term *> Counters;
  forEachTerm(Access.Value, [&](const Term *T) {
    if (T->is(Op::Carried) || T->is(Register::ThreadX))
      Counters.insert(T);
    return !T->is(Op::Load) && !T->is(Op::Rem) && !T->is(Op::BitAnd) &&
           !T->is(Op::Carried);
  });
  for (const Guard *G = Access.Path; G; G = G->Outer) {
    const Term *Test =
        G->Condition->is(Op::Not) ? G->Condition->A : G->Condition;
    if (Test->is(Op::Lt) &&
        (Counters.contains(Test->A) || Counters.contains(Test->B)))
      Inputs.append(inputsIn(Test));
  }
  return Inputs;
}

std::string describeLaunch(bool IsVisible, const Triple &Grid,
                           const Triple &Block, ArrayRef<const Term *> Inputs,
                           llvm::function_ref<int64_t(const Term *)> ValueOf) {
  constexpr size_t MaxNames = 4;
  const std::string Blocks = joined(Grid, 1, " x "),
                    Threads = joined(Block, 1, " x ") + " threads";
  SmallVector<std::string> Parts = {
      IsVisible
          ? Blocks + (Blocks == "1" ? " block of " : " blocks of ") + Threads
          : "blocks of " + Threads};
  for (const Term *Input : Inputs)
    if (std::string Part =
            inputName(*Input) + " = " + std::to_string(ValueOf(Input));
        Parts.size() <= MaxNames && !llvm::is_contained(Parts, Part))
      Parts.push_back(std::move(Part));
  const std::string Last = Parts.pop_back_val();
  return (IsVisible ? "with " : "no launch is visible; assuming ") +
         (Parts.empty() ? Last : llvm::join(Parts, ", ") + " and " + Last);
}

} // namespace cudatidy
