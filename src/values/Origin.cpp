#include "values/Origin.h"

#include "cuda/Spaces.h"
#include "clang/AST/ASTContext.h"

namespace cudatidy {

const Term *baseOf(const Term *Address) {
  while (true) {
    if (Address->isDerived() || Address->is(Op::AfterLoop))
      Address = Address->A;
    else if (Address->is(Op::Carried))
      Address = Address->ref<Carry>()->Initial;
    else
      return Address;
  }
}

const VarDecl *variableOf(const Term *Address) {
  const Term *Base = baseOf(Address);
  return Base->is(Op::Variable) ? Base->ref<VarDecl>() : nullptr;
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

QualType inputType(const Term &Input) {
  const Term *Named = Input.is(Op::Part)   ? Input.B
                      : Input.is(Op::Load) ? Input.A
                                           : &Input;
  const bool HasDeclaration = Input.is(Op::Input) || Named->is(Op::Key) ||
                              Named->is(Op::Field) ||
                              (Input.is(Op::Load) && Named->is(Op::Variable));
  if (!HasDeclaration || !Named->Ref)
    return {};
  if (Named->is(Op::Input))
    return Named->ref<ParmVarDecl>()->getType();
  return Named->is(Op::Variable) ? Named->ref<VarDecl>()->getType()
                                 : Named->ref<FieldDecl>()->getType();
}

bool isInput(const Term &T) {
  if (T.is(Op::Load))
    return !T.Loops && !inputType(T).isNull() &&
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
         (Base->is(Op::Variable) && !Base->mentions(Term::SharedMemory) &&
          Base->ref<VarDecl>()->hasLocalStorage());
}

static int64_t wrapped(Op Kind, int64_t L, int64_t R) {
  return compute(Kind, 0, L, R).value_or(0);
}

void LinearForm::add(const Term *Value, int64_t Factor) {
  // Shared operands can make a tall sum exponentially long.
  const bool Expand = Value->Height < 24;
  if (Value->is(Op::Const)) {
    Constant = wrapped(Op::Add, Constant, wrapped(Op::Mul, Value->N, Factor));
  } else if (Expand && (Value->is(Op::Add) || Value->is(Op::Sub)) &&
             Value->A != Value->B) {
    add(Value->A, Factor);
    add(Value->B, Value->is(Op::Add) ? Factor : wrapped(Op::Sub, 0, Factor));
  } else if (Expand && Value->is(Op::Mul) && Value->B->is(Op::Const)) {
    add(Value->A, wrapped(Op::Mul, Factor, Value->B->N));
  } else if (Expand && (Value->is(Op::Offset) || Value->is(Op::Element))) {
    add(Value->A, Factor);
    add(Value->B, wrapped(Op::Mul, Factor, Value->N));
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
    add(Size, wrapped(Op::Mul, Factor, Sum->B->N));
  }
}

int64_t fieldOffset(const FieldDecl &Field) {
  const RecordDecl *Class = Field.getParent();
  if (Class->isInvalidDecl() || !Class->isCompleteDefinition() ||
      Class->isDependentType())
    return int64_t{Field.getFieldIndex()} << 20;
  return static_cast<int64_t>(Field.getASTContext().getFieldOffset(&Field) / 8);
}

Origin originOf(const Term *Address, Terms &Pool) {
  const Term *Offset = Pool.constant(0);
  for (; Address->isDerived(); Address = Address->A) {
    if (Address->is(Op::Field))
      Offset =
          Pool.binary(Op::Add, Offset,
                      Pool.constant(fieldOffset(*Address->ref<FieldDecl>())));
    else if (Address->B)
      Offset = Pool.binary(
          Op::Add, Offset,
          Pool.binary(Op::Mul, Address->B, Pool.constant(Address->N)));
  }
  return {Address, Offset};
}

} // namespace cudatidy
