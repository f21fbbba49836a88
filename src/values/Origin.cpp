#include "values/Origin.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace cudatidy {

const Term *baseOf(const Term *Address) {
  while (true) {
    if (Address->isDerived() || Address->is(Op::AfterLoop))
      Address = Address->A;
    else if (Address->is(Op::Carried))
      Address = Address->carry().Initial;
    else
      return Address;
  }
}

const Symbol *variableAt(const Term *Address) {
  const Term *Base = baseOf(Address);
  return Base->is(Op::Variable) ? Base->symbol() : nullptr;
}

static bool pointsToShared(const Term *Address, unsigned Depth) {
  const Term *Base = baseOf(Address);
  if (Base->is(Op::Select))
    return Depth < 4 && pointsToShared(Base->B, Depth + 1) &&
           pointsToShared(Base->C, Depth + 1);
  return Base->is(Op::Variable) && Base->mentions(Term::SharedMemory);
}

bool pointsToShared(const Term *Address) {
  return Address->mentions(Term::SharedMemory) && pointsToShared(Address, 0);
}

const Symbol *declarationOf(const Term &Input) {
  const Term *Named = Input.is(Op::Part)   ? Input.B
                      : Input.is(Op::Load) ? Input.A
                                           : &Input;
  const bool HasDeclaration = Input.is(Op::Input) || Named->is(Op::Key) ||
                              Named->is(Op::Field) ||
                              (Input.is(Op::Load) && Named->is(Op::Variable));
  return HasDeclaration ? Named->symbol() : nullptr;
}

bool isInput(const Term &T) {
  if (T.is(Op::Load))
    return !T.Loops && declarationOf(T) &&
           !T.mentions(Term::Thread | Term::Block | Term::Unknowns |
                       Term::SharedMemory);
  const Term *Whole = &T;
  while (Whole->is(Op::Part) && !Whole->B->Loops &&
         !Whole->B->mentions(Term::Thread | Term::Block))
    Whole = Whole->A;
  return Whole->is(Op::Input);
}

bool isPrivateBase(const Term *Base) {
  return Base->is(Op::Temporary) ||
         (Base->is(Op::Variable) &&
          Base->symbol()->Space == MemorySpace::Private);
}

static int64_t wrapped(Op Kind, int64_t L, int64_t R) {
  return compute(Kind, L, R).value_or(0);
}

void LinearForm::add(const Term *Value, int64_t Factor) {
  // Shared operands can make a tall sum exponentially long.
  const bool Expand = Value->Height < 24;
  if (Value->is(Op::Const)) {
    Constant =
        wrapped(Op::Add, Constant, wrapped(Op::Mul, Value->value(), Factor));
  } else if (Expand && (Value->is(Op::Add) || Value->is(Op::Sub)) &&
             Value->A != Value->B) {
    add(Value->A, Factor);
    add(Value->B, Value->is(Op::Add) ? Factor : wrapped(Op::Sub, 0, Factor));
  } else if (Expand && Value->is(Op::Mul) && Value->B->is(Op::Const)) {
    add(Value->A, wrapped(Op::Mul, Factor, Value->B->value()));
  } else if (Expand && (Value->is(Op::Offset) || Value->is(Op::Element))) {
    add(Value->A, Factor);
    add(Value->B, wrapped(Op::Mul, Factor, Value->stride()));
  } else {
    auto *Old = llvm::find_if(Multiples,
                              [&](const auto &M) { return M.first == Value; });
    if (Old == Multiples.end())
      Multiples.emplace_back(Value, Factor);
    else if (Old->second = wrapped(Op::Add, Old->second, Factor); !Old->second)
      Multiples.erase(Old);
  }
}

void LinearForm::mergeProducts() {
  const auto Find = [&](const Term *L, const Term *R) -> const Term * {
    for (const auto &[T, Factor] : Multiples)
      if (T->is(Op::Mul) &&
          ((T->A == L && T->B == R) || (T->A == R && T->B == L)))
        return T;
    return nullptr;
  };
  for (const auto &[Product, Factor] : LinearForm(*this).Multiples) {
    if (!Product->is(Op::Mul))
      continue;
    const bool IsSumFirst =
        Product->A->is(Op::Add) && Product->A->B->is(Op::Const);
    const Term *Sum = IsSumFirst ? Product->A : Product->B,
               *Size = IsSumFirst ? Product->B : Product->A;
    const Term *Plain = Sum->is(Op::Add) && Sum->B->is(Op::Const)
                            ? Find(Sum->A, Size)
                            : nullptr;
    if (!Plain)
      continue;
    add(Product, wrapped(Op::Sub, 0, Factor));
    add(Plain, Factor);
    add(Size, wrapped(Op::Mul, Factor, Sum->B->value()));
  }
}

const Term *LinearForm::toTerm(Terms &Pool) const {
  const Term *Sum = Pool.constant(0);
  for (const bool Adds : {true, false})
    for (const auto &[T, Factor] : Multiples)
      if ((Factor > 0) == Adds)
        Sum = Pool.binary(
            Adds ? Op::Add : Op::Sub, Sum,
            Pool.binary(
                Op::Mul, T,
                Pool.constant(Adds ? Factor : wrapped(Op::Sub, 0, Factor))));
  return Pool.binary(Op::Add, Sum, Pool.constant(Constant));
}

SmallVector<const Term *> conjunctsOf(const Term *Condition, Terms &Pool) {
  SmallVector<const Term *> All, Work = {Condition};
  llvm::SmallPtrSet<const Term *, 8> Seen;
  while (!Work.empty()) {
    const Term *T = Work.pop_back_val();
    if (!Seen.insert(T).second)
      continue;
    if (T->is(Op::And))
      Work.append({T->B, T->A});
    else if (T->is(Op::Not) && T->A->is(Op::Or))
      Work.append({Pool.negate(T->A->B), Pool.negate(T->A->A)});
    else
      All.push_back(T);
  }
  return All;
}

Origin originOf(const Term *Address, Terms &Pool) {
  const Term *Offset = Pool.constant(0);
  for (; Address->isDerived(); Address = Address->A) {
    if (Address->is(Op::Field))
      Offset = Pool.binary(Op::Add, Offset,
                           Pool.constant(Address->symbol()->offset()));
    else if (Address->B)
      Offset = Pool.binary(
          Op::Add, Offset,
          Pool.binary(Op::Mul, Address->B, Pool.constant(Address->stride())));
  }
  return {Address, Offset};
}

bool isScattered(const Term *Address) {
  return anyTerm(Address, [](const Term *T) {
    return T->is(Op::Load) && T->mentions(Term::Thread);
  });
}

} // namespace cudatidy
