#include "search/Inputs.h"

#include "llvm/ADT/STLExtras.h"

namespace cudatidy {

bool isComputed(const Term *T) {
  return T->isOperator() || T->is(Op::Const) || T->isRealConstant() ||
         (T->is(Op::Below) && T->numberType().Kind == NumberType::Real) ||
         (T->is(Op::Apply) && T->A && T->computation()(0, 0));
}

void forEachLeaf(const Term *Value,
                 llvm::function_ref<void(const Term *)> Visit) {
  forEachTerm(
      Value, [&](const Term *T) { return isComputed(T) || (Visit(T), false); });
}

bool InputChooser::tryValues(ArrayRef<std::pair<const Term *, int64_t>> Values,
                             const Term *Condition) {
  SmallVector<int64_t> Old;
  for (const auto &[Leaf, Value] : Values) {
    Old.push_back(valueOf(Leaf));
    set(Leaf, Value);
  }
  const auto Holds = [&](const Term *Each) {
    return !Each || valueOf(Each) != 0;
  };
  if (Holds(Condition) && llvm::all_of(Required, Holds))
    return true;
  for (const auto [Each, Value] : llvm::zip(Values, Old))
    set(Each.first, Value);
  return false;
}

int64_t InputChooser::compute(const Term &T) {
  switch (T.Kind) {
  case Op::Not:
    return !valueOf(T.A);
  case Op::And:
    return valueOf(T.A) && valueOf(T.B);
  case Op::Or:
    return valueOf(T.A) || valueOf(T.B);
  case Op::Select:
    return valueOf(valueOf(T.A) ? T.B : T.C);
  case Op::Apply:
    return T.isRealConstant()
               ? T.tag()
               : *T.computation()(valueOf(T.A), T.B ? valueOf(T.B) : 0);
  case Op::Below:
    return T.numberType().toReal(valueOf(T.A)) <
           T.numberType().toReal(valueOf(T.B));
  case Op::Cast:
    return T.type().wrap(valueOf(T.A));
  default: {
    const int64_t Left = valueOf(T.A);
    return cudatidy::compute(T.Kind, Left, valueOf(T.B), T.type()).value_or(0);
  }
  }
}

int64_t InputChooser::valueOf(const Term *Value) {
  if (Value->is(Op::Const))
    return Value->value();
  if (!isComputed(Value)) {
    const auto [It, IsNew] = Leaves.insert({Value, 0});
    if (IsNew)
      It->second = Default(*Value, Leaves.size() - 1);
    return It->second;
  }
  if (const auto Found = Known.find(Value); Found != Known.end())
    return Found->second;
  const int64_t Result = compute(*Value);
  return Known[Value] = Result;
}

void InputChooser::set(const Term *Leaf, int64_t Value) {
  Leaves[Leaf] = Value;
  Known.clear();
}

SmallVector<int64_t, 32> InputChooser::candidatesFor(const Term *Leaf,
                                                     const Term *Condition) {
  constexpr int64_t Largest = int64_t{1} << 31;
  constexpr size_t MaxCandidates = 48;
  const int64_t Now = valueOf(Leaf);
  SmallVector<int64_t, 32> Found;
  const auto Add = [&](int64_t Value) {
    if (Value > 0 && Value < Largest && Value != Now &&
        !llvm::is_contained(Found, Value))
      Found.push_back(Value);
  };
  forEachTerm(Condition, [&](const Term *T) {
    if (T->is(Op::Rem) || T->is(Op::BitAnd))
      if (const int64_t Divisor =
              std::min(valueOf(T->B), Largest) + T->is(Op::BitAnd);
          Divisor > 0) {
        Add(std::max<int64_t>(Now / Divisor, 1) * Divisor);
        Add(Now + 1);
      }
    if (T->is(Op::Eq) && T->A->is(Op::BitAnd)) {
      Add((Now & ~valueOf(T->A->B)) | valueOf(T->B));
      Add(Now | valueOf(T->A->B));
    }
    if (!T->is(Op::Lt) && !T->is(Op::Eq))
      return T->isOperator() && Found.size() < MaxCandidates;
    // Try values near the root of `A - B`, assuming that it is about linear in
    // the leaf.
    const auto GapAt = [&](int64_t Value) {
      set(Leaf, Value);
      return static_cast<double>(valueOf(T->A)) -
             static_cast<double>(valueOf(T->B));
    };
    for (const auto &[From, Step] :
         {std::pair<int64_t, int64_t>(Now, 1 << 16), {1, 32}}) {
      const double First = GapAt(From), Slope = (GapAt(From + Step) - First) /
                                                static_cast<double>(Step);
      const double Root =
          static_cast<double>(From) - (Slope == 0 ? 0 : First / Slope);
      if (Slope != 0 && std::abs(Root) < Largest)
        for (const int64_t Beside : {T->is(Op::Lt) ? 20 : 0, 0, 1, -1})
          Add(static_cast<int64_t>(Root) + Beside);
    }
    set(Leaf, Now);
    return Found.size() < MaxCandidates;
  });
  for (const int64_t Usual : {256, 128, 64, 32, 16, 4, 2, 1, 1 << 20, 1 << 30})
    Add(Usual);
  // `(n + 4095) / 4096 == 5` is flat near a small n, so try multiples of large
  // units.
  for (int64_t Blocks = 1; Condition->is(Op::Eq) && Blocks <= 16; ++Blocks)
    for (const int64_t Unit : {1024, 4096, 8192})
      Add(Blocks * Unit);
  return Found;
}

/// Changes a leaf other than Kept so that the condition and all required ones
/// hold. If Kept is null, a second leaf may change to restore a condition that
/// the first breaks.
bool InputChooser::move(const Term *Condition, const Term *Kept) {
  constexpr size_t MaxLeaves = 6;
  const auto Holds = [&](const Term *Each) { return valueOf(Each) != 0; };
  SmallVector<const Term *> Free;
  forEachTerm(Condition, [&](const Term *T) {
    if (!isComputed(T) && T != Kept && Free.size() < MaxLeaves)
      Free.push_back(T);
    return isComputed(T);
  });
  llvm::SmallMapVector<const Term *, int64_t, 8> Nearly;
  const auto Try = [&](const Term *Leaf, int64_t Value) {
    const int64_t Old = valueOf(Leaf);
    set(Leaf, Value);
    if (Holds(Condition)) {
      if (llvm::all_of(llvm::reverse(Required), Holds))
        return true;
      if (!Kept)
        Nearly.insert({Leaf, Value});
    }
    set(Leaf, Old);
    return false;
  };
  for (const Term *Leaf : Free)
    for (const int64_t Value : candidatesFor(Leaf, Condition))
      if (Try(Leaf, Value))
        return true;
  // Try 0 last: a null pointer or an empty array satisfies many conditions, but
  // exercises no code.
  for (const Term *Leaf : llvm::reverse(Free))
    if (Try(Leaf, 0))
      return true;
  for (const auto &[Leaf, Value] : Nearly) {
    const int64_t Old = valueOf(Leaf);
    set(Leaf, Value);
    if (move(*llvm::find_if_not(Required, Holds), Leaf))
      return true;
    set(Leaf, Old);
  }
  return false;
}

bool InputChooser::require(const Term *Condition) {
  if (const auto Old = Tried.find(Condition); Old != Tried.end())
    return Old->second;
  Required.push_back(Condition);
  if (valueOf(Condition) != 0 || move(Condition, nullptr))
    return Tried[Condition] = true;
  Required.pop_back();
  return Tried[Condition] = requireByParts(Condition);
}

bool InputChooser::requireByParts(const Term *Condition) {
  const bool IsNegated = Condition->is(Op::Not);
  const Term *Whole = IsNegated ? Condition->A : Condition;
  const auto Part = [&](const Term *Each) {
    return require(IsNegated ? Pool.negate(Each) : Each);
  };
  if (!Whole->is(Op::And) && !Whole->is(Op::Or))
    return false;
  return Whole->is(Op::And) != IsNegated ? Part(Whole->A) && Part(Whole->B)
                                         : Part(Whole->A) || Part(Whole->B);
}

/// A condition, and those of Others that share leaves with it, transitively.
static SmallVector<const Term *> connected(const Term *Condition,
                                           std::vector<const Term *> Others) {
  SmallVector<const Term *> Found = {Condition};
  llvm::DenseSet<const Term *> Seen;
  for (size_t Done = 0; Done < Found.size();) {
    for (; Done < Found.size(); ++Done)
      forEachTerm(Found[Done], [&](const Term *T) {
        return !T->is(Op::Const) && Seen.insert(T).second && T->isOperator();
      });
    llvm::erase_if(Others, [&](const Term *Other) {
      const bool Shares =
          anyOperand(Other, [&](const Term *T) { return Seen.contains(T); });
      if (Shares)
        Found.push_back(Other);
      return Shares;
    });
  }
  return Found;
}

Solution::Outcomes InputChooser::requireBySolver(const Term *Condition) {
  const SmallVector<const Term *> Asked = connected(Condition, Required);
  Questions += static_cast<int64_t>(Asked.size());
  const Solution Answer =
      solve(Asked, [&](const Term *T) { return valueOf(T); });
  if (Answer.Outcome != Solution::Found)
    return Answer.Outcome;
  const auto Before = Leaves;
  Terms::Memo Threads;
  for (const auto &[Leaf, Value] : Answer.Values) {
    if (Leaf->mentions(Term::Thread))
      Threads[Leaf] = Pool.constant(Value);
    else
      set(Leaf, Value);
  }
  Required.push_back(Pool.substitute(
      Condition, [](const Term *T) { return T->isOperator() ? nullptr : T; },
      Threads));
  // Check the model: Z3 defines what C++ does not, such as a division by zero.
  if (llvm::all_of(Required,
                   [&](const Term *Each) { return valueOf(Each) != 0; }))
    return Solution::Found;
  Required.pop_back();
  Leaves = Before;
  Known.clear();
  return Solution::Unlikely;
}

void InputChooser::reset() {
  Leaves.clear();
  Known.clear();
  Required.clear();
  Tried.clear();
}

} // namespace cudatidy
