// Loads and stores. The tracer knows what a thread's own variables hold and, in
// host code, the objects behind pointers too. Other memory is only versioned,
// since other threads write it.
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

Event &Tracer::emit(Event::Kinds Kind, const Stmt &Site, const Term *Value) {
  return Out.Events.emplace_back(
      Event{Kind, false, false, {}, Named.of(&Site), Current.In, Path, Value});
}

static std::optional<Register> builtinAt(const Term *Base) {
  return Base->is(Op::Variable) && namedOf(Base->symbol())
             ? builtinVariable(*variableOf(Base->symbol()))
             : std::nullopt;
}

bool Tracer::isTracked(const Term *Base) const {
  return isPrivateBase(Base) || builtinAt(Base) ||
         (!OnDevice && !Base->is(Op::Select) && !Base->is(Op::Unknown));
}

unsigned Tracer::slot(const Term *Base) {
  if (Bases.size() >= Store::Capacity && !Slots.contains(Base)) {
    reach(Limit::Variables);
    Steps = lastStep();
    return Store::Capacity - 1;
  }
  const auto [Entry, IsNew] = Slots.try_emplace(Base, Bases.size());
  if (IsNew)
    Bases.emplace_back(Base, 0);
  return Entry->second;
}

const Term *Tracer::initialValue(const Term *Base) {
  if (isPrivateBase(Base))
    return Pool.undefined();
  if (const std::optional<Register> First = builtinAt(Base))
    return builtinAggregate(*variableOf(Base->symbol()), *First);
  return Pool.load(Base);
}

/// The innermost object that surely contains an address, and that is named by
/// fields and constant subscripts alone.
static const Term *exactPart(const Term *Address) {
  const Term *Result = Address;
  bool MayLeaveArray = false;
  for (const Term *At = Address;;) {
    const Term *Next = At->is(Op::Carried) ? At->carry().Initial : At->A;
    if (At->is(Op::Offset) || At->is(Op::Punned) || At->is(Op::Carried) ||
        At->is(Op::AfterLoop)) {
      Result = Next;
      MayLeaveArray = true;
    } else if (At->is(Op::Element)) {
      if (MayLeaveArray || !At->B->is(Op::Const))
        Result = Next;
    } else if (At->is(Op::Field)) {
      if (At->symbol()->IsInUnion)
        Result = Next;
      MayLeaveArray = false;
    } else {
      return Result;
    }
    At = Next;
  }
}

/// Address is exact and tracked, here and in write().
const Term *Tracer::read(const Term *Address) {
  if (Address->is(Op::Field))
    return Pool.part(read(Address->A), Pool.key(Address->symbol()));
  if (Address->is(Op::Element))
    return Pool.part(read(Address->A), Address->B);
  const Term *Value = Now.Values.get(slot(Address));
  return Value ? Value : initialValue(Address);
}

void Tracer::write(const Term *Address, const Term *Value) {
  if (Address->is(Op::Field) || Address->is(Op::Element))
    write(Address->A,
          Pool.with(read(Address->A),
                    Address->B ? Address->B : Pool.key(Address->symbol()),
                    Value));
  else
    Now.Values.set(slot(Address), Value, Scratch);
}

static bool mayBePrivate(const Term *Base, unsigned Depth = 0) {
  if (!Base->is(Op::Select))
    return isPrivateBase(Base);
  return Depth > 4 || mayBePrivate(baseOf(Base->B), Depth + 1) ||
         mayBePrivate(baseOf(Base->C), Depth + 1);
}

/// The value of `buffers[i]`, for a few local pointers to shared memory; else
/// null.
const Term *Tracer::chosenPointer(const Term *Address) {
  if (!Address->is(Op::Element) || !Address->C || Address->C->value() > 4 ||
      exactPart(Address->A) != Address->A)
    return nullptr;
  const Term *Result = nullptr;
  for (int64_t I = 0; I < Address->C->value(); ++I) {
    const Term *Index = Pool.constant(I);
    const Term *Pointer = Pool.part(read(Address->A), Index);
    if (!pointsToShared(Pointer))
      return nullptr;
    Result = Result ? Pool.select(Pool.binary(Op::Eq, Address->B, Index),
                                  Pointer, Result)
                    : Pointer;
  }
  return Result;
}

/// What is at an address, without an event.
const Term *Tracer::peek(const Term *Address, bool IsPointer) {
  if (const std::optional<BitRange> Bits = bitsAt(Address))
    return readBits(*Bits);
  const Term *Base = baseOf(Address);
  if (Base->is(Op::Select) && mayBePrivate(Base))
    return Address == Base && !Base->B->is(Op::Select) &&
                   !Base->C->is(Op::Select)
               ? Pool.select(Base->A, peek(Base->B, IsPointer),
                             peek(Base->C, IsPointer))
               : Pool.unknown();
  if (isTracked(Base)) {
    const Term *Exact = exactPart(Address);
    if (Exact == Address)
      return read(Address);
    if (isPrivateBase(Base)) {
      const Term *Chosen = IsPointer ? chosenPointer(Address) : nullptr;
      return Chosen ? Chosen : Pool.part(read(Exact), Address);
    }
  }
  // Pointers are taken to stay put while other threads and iterations run.
  return Pool.load(Address,
                   std::max(Versions.lookup(Base), IsPointer ? 0 : Epoch));
}

uint8_t Tracer::alignmentOf(QualType Type) const {
  // No instruction moves more than 16 bytes.
  return sizeOf(Type) <= 1
             ? 1
             : std::min<int64_t>(
                   Context.getTypeAlignInChars(Type).getQuantity(), 16);
}

/// Whether an address is a variable's own, or is named by its fields and by
/// constant subscripts within their bounds.
static bool isPlainlyInside(const Term *Address) {
  for (; Address->isDerived(); Address = Address->A)
    if (!Address->is(Op::Field) &&
        !(Address->is(Op::Element) && Address->B->is(Op::Const) && Address->C &&
          static_cast<uint64_t>(Address->B->value()) <
              static_cast<uint64_t>(Address->C->value())))
      return false;
  return isPrivateBase(Address);
}

/// Makes the event for a read or a write, if it needs one.
Event *Tracer::access(Event::Kinds Kind, const Term *Address,
                      const Expr &Site) {
  const Term *Base = baseOf(Address);
  if (!Now.Live || builtinAt(Base))
    return nullptr;
  if (isPrivateBase(Base)) {
    if (!OnDevice || Out.Detail != Trace::Usual || !Base->is(Op::Variable) ||
        isPlainlyInside(Address))
      return nullptr;
    Kind = Event::Local;
  }
  Event &Made = emit(Kind, Site, Address);
  Made.Bytes = sizeOf(Site.getType());
  Made.Type = numberType(Site.getType());
  Made.IsVolatile = Site.getType().isVolatileQualified();
  // The compiler knows where a field lies, even in a packed class.
  if (OnDevice && !Address->is(Op::Field) &&
      !(Address->is(Op::Element) && Address->A->is(Op::Field) &&
        Address->stride() == Made.Bytes))
    Made.Alignment = alignmentOf(Site.getType());
  return &Made;
}

const Term *Tracer::load(const Term *Address, const Expr &Site) {
  Event *Read = access(Event::Read, Address, Site);
  if (Read && Read->IsVolatile && Read->isAccess())
    Epoch = Pool.fresh();
  const Term *Value = peek(Address, !Site.getType()->isArithmeticType());
  if (Read && Read->isAccess())
    Read->Result = Value;
  return Value;
}

/// Changes what is at an address, without an event.
void Tracer::poke(const Term *Address, const Term *Value) {
  if (const std::optional<BitRange> Bits = bitsAt(Address))
    return poke(Bits->Union, withBits(*Bits, Value));
  const Term *Base = baseOf(Address);
  if (Base->is(Op::Select) && Base->Height < 16 && mayBePrivate(Base)) {
    poke(baseOf(Base->B), Pool.unknown());
    poke(baseOf(Base->C), Pool.unknown());
  }
  if (!isPrivateBase(Base))
    Versions[Base] = Pool.fresh();
  if (!isTracked(Base))
    return;
  const Term *Exact = exactPart(Address);
  if (Exact != Address)
    Value = isPrivateBase(Base) ? Pool.overwritten(read(Exact), Address, Value)
                                : Pool.load(Exact, Pool.fresh());
  write(Exact, Value);
  if (!isPrivateBase(Base))
    PublicBases.insert(Base);
  if (LoopDepth == 0)
    return;
  // A loop changes the whole array.
  for (const Term *At = Exact; At != Base; At = At->A)
    if (At->is(Op::Element))
      Exact = At->A;
  if (Written.empty() || Written.back() != Exact)
    Written.push_back(Exact);
}

void Tracer::store(const Term *Address, const Term *Value, const Expr &Site) {
  if (Event *Write = access(Event::Write, Address, Site))
    Write->Stored = Value;
  poke(Address, Value);
}

void Tracer::create(const Term *Base, const Term *Value) {
  const unsigned Slot = slot(Base);
  Bases[Slot].second = Steps;
  Now.Values.set(Slot, Value, Scratch);
}

const Term *Tracer::temporary(const Expr &E, const Term *Value) {
  const Term *&Known = Locals[{&E, Current.Id}];
  const Term *Address = Known ? Known : Known = Pool.temporary(Named.of(&E));
  create(Address, Value);
  return Address;
}

bool isFixed(const ValueDecl &Field) {
  const QualType Type = Field.getType();
  return Type->isReferenceType() ||
         (Type.isConstQualified() && Type->isScalarType());
}

/// Unlike declOf, it accepts a field or a global that only another file has
/// named, and gives null.
static const ValueDecl *knownHere(const Term *Named) {
  return cast_or_null<ValueDecl>(namedOf(Named->symbol()));
}

/// An object after unknown code has changed what it can.
const Term *Tracer::scrambled(const Term *Object) {
  const Term *Result = Pool.unknown();
  for (; Object->is(Op::With); Object = Object->A)
    if (Object->B->is(Op::Key))
      if (const ValueDecl *Field = knownHere(Object->B);
          Field && isFixed(*Field))
        Result = Pool.with(Result, Object->B, Object->C);
  return Result;
}

static bool isStringLiteral(const Term *Base) {
  const Symbol *Made = Base->is(Op::Apply) ? Base->symbol() : nullptr;
  return Made && Made->is(Symbol::Statement) && !Made->IsStored &&
         isa<StringLiteral, PredefinedExpr>(stmtOf(Made));
}

/// Hands a pointer, or an object that may hold some, to code we do not follow.
void Tracer::escape(const Term *Value, bool Writable, const Stmt &Site,
                    unsigned Depth) {
  for (; Value->is(Op::With); Value = Value->A) {
    if (Depth > 2 || !Value->B->is(Op::Key))
      continue;
    const ValueDecl *Field = knownHere(Value->B);
    if (Field && Field->getType()->isArithmeticType())
      continue;
    const QualType Pointee =
        Field ? Field->getType()->getPointeeType() : QualType();
    escape(Value->C, Pointee.isNull() || !Pointee.isConstQualified(), Site,
           Depth + 1);
  }
  const Term *Base = baseOf(Value);
  if (Base->is(Op::Const) || Base->is(Op::Unknown) || Base->is(Op::Undefined) ||
      builtinAt(Base) || isStringLiteral(Base))
    return;
  const bool IsPrivate = isPrivateBase(Base);
  if (!IsPrivate)
    emit(Writable ? Event::OpaqueWrite : Event::OpaqueRead, Site, Value);
  while (Value->is(Op::Element))
    Value = Value->A;
  if (IsPrivate && Depth < 3)
    if (const Term *Contents = read(exactPart(Value)); Contents->is(Op::With))
      escape(Contents, /*Writable=*/true, Site, Depth + 1);
  if (Writable)
    poke(Value,
         IsPrivate ? scrambled(peek(Value)) : Pool.load(Value, Pool.fresh()));
}

/// The declared type of the object at an address; null if unknown.
QualType Tracer::typeAt(const Term *Address) const {
  switch (Address->Kind) {
  case Op::Variable:
  case Op::Field: {
    const ValueDecl *Declaration = knownHere(Address);
    return Declaration ? Declaration->getType() : QualType();
  }
  case Op::Temporary:
    return llvm::cast<Expr>(stmtOf(Address->symbol()))->getType();
  case Op::Element: {
    const QualType Whole = typeAt(Address->A);
    const ArrayType *Array =
        Whole.isNull() ? nullptr : Context.getAsArrayType(Whole);
    return Array ? Array->getElementType() : QualType();
  }
  default:
    return {};
  }
}

} // namespace cudatidy
