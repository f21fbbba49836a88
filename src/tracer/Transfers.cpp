// Copies, tiles and WMMA: accesses that the language does not show.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

const Term *Tracer::readBytes(const Stmt &Site, const Term *From,
                              int64_t Bytes) {
  const Term *Value = peek(From, /*IsPointer=*/false);
  if (!isPrivateBase(baseOf(From))) {
    Event &Read = emit(Event::Read, Site, From);
    Read.Bytes = Bytes;
    Read.Result = Value;
  }
  return Value;
}

void Tracer::writeBytes(const Stmt &Site, const Term *To, int64_t Bytes,
                        const Term *Value) {
  if (!isPrivateBase(baseOf(To))) {
    Event &Write = emit(Event::Write, Site, To);
    Write.Bytes = Bytes;
    Write.Stored = Value;
  }
  poke(To, Value);
}

/// Null if the size of a memcpy is no constant.
const Term *Tracer::copyCall(const CallExpr &E, const Arguments &Values) {
  const int64_t Bytes = Values[2]->constant().value_or(0);
  if (!OnDevice || Bytes <= 0)
    return nullptr;
  const auto Pointee = [&](unsigned I) {
    return E.getArg(I)->IgnoreParenCasts()->getType()->getPointeeType();
  };
  const auto IsWhole = [&](unsigned I) {
    return !Pointee(I).isNull() && sizeOf(Pointee(I)) == Bytes;
  };
  const Term *Value = readBytes(E, Values[1], Bytes);
  if (!IsWhole(0) || !IsWhole(1))
    Value = Pool.apply(Named.of(&E), Value);
  else if (!Context.hasSameUnqualifiedType(Pointee(0), Pointee(1)))
    Value = Pool.apply(
        {Pointee(0)->isArithmeticType() && Pointee(1)->isArithmeticType()
             ? Computation::Reinterpret
             : Computation::Unknown,
         numberType(Pointee(1)), numberType(Pointee(0))},
        Value, nullptr, Named.of(&E));
  // A part of a local object, or more than the pointer's type, changes all of
  // it.
  writeBytes(E,
             IsWhole(0) || !isPrivateBase(baseOf(Values[0]))
                 ? Values[0]
                 : Pool.punned(Values[0]),
             Bytes, Value);
  return Values[0];
}

/// The same for a memset, and for one of a local object.
const Term *Tracer::fillCall(const CallExpr &E, const Arguments &Values) {
  const int64_t Bytes = Values[2]->constant().value_or(0);
  if (!OnDevice || Bytes <= 0 || isPrivateBase(baseOf(Values[0])))
    return nullptr;
  writeBytes(E, Values[0], Bytes,
             Values[1]->isConst(0) ? Values[1]
                                   : Pool.apply(nullptr, Values[1]));
  return Values[0];
}

/// The accesses of `BlockLoad::Load(pointer, items, valid)` and of its Store.
/// Returns whether the call is one. The algorithm says which thread moves which
/// element.
bool Tracer::moveTile(const CallExpr &E, const Arguments &Values) {
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(E.getDirectCallee());
  const auto *Class =
      Method ? dyn_cast<ClassTemplateSpecializationDecl>(Method->getParent())
             : nullptr;
  if (!Class || Values.size() < 2 ||
      !llvm::is_contained({"BlockLoad", "BlockStore"}, nameOf(*Class)) ||
      !isCubCollective(*Class) ||
      !Method->getParamDecl(0)->getType()->isPointerType())
    return false;
  const ConstantArrayType *Items =
      Context.getAsConstantArrayType(E.getArg(1)->getType());
  if (!Items)
    return false;
  const StringRef Algorithm = enumeratorOf(Class->getTemplateArgs().asArray());
  const int64_t Count = Items->getSExtSize(),
                Bytes = sizeOf(
                    Method->getParamDecl(0)->getType()->getPointeeType());
  // So many threads take turns with the elements of their part.
  const int64_t Stripe =
      Algorithm.contains("WARP") ? WarpScope
      : Algorithm.contains("STRIPED") || Algorithm.contains("TRANSPOSE")
          ? Class->getTemplateArgs()[1].getAsIntegral().getSExtValue()
          : 1;
  const Term *Rank = special(Register::Rank), *Threads = Pool.constant(Stripe);
  const Term *First =
      Pool.binary(Op::Add,
                  Pool.binary(Op::Mul, Pool.binary(Op::Div, Rank, Threads),
                              Pool.constant(Stripe * Count)),
                  Pool.binary(Op::Rem, Rank, Threads));
  for (int64_t I = 0; I < Count; ++I) {
    const Term *Index = Pool.binary(Op::Add, First, Pool.constant(I * Stripe));
    const Term *Address = Pool.rawOffset(Values[0], Index, Bytes);
    const llvm::SaveAndRestore Outer(Path);
    if (Values.size() > 2)
      push(Guard::Branch, Pool.binary(Op::Lt, Index, Values[2], {32, true}),
           Named.of(&E), Named.of(&E));
    if (nameOf(*Class) == "BlockLoad")
      readBytes(E, Address, Bytes);
    else
      writeBytes(E, Address, Bytes,
                 Pool.apply(Named.of(&E), peek(Values[1]), Index));
  }
  if (nameOf(*Class) == "BlockLoad")
    poke(Values[1],
         Pool.apply(Named.of(&E),
                    Pool.load(Pool.rawOffset(Values[0], First, Bytes))));
  return true;
}

void Tracer::copy(const Stmt &Site, const Term *To, const Term *From,
                  const Term *Bytes, bool IsAligned) {
  const bool IsPlainAccess = Bytes->is(Op::Const) && pointsToShared(To);
  if (!IsPlainAccess && isOfDevice()) {
    Step Started{Step::Copy, Step::Plain};
    Started.To = To;
    Started.Bytes = Bytes;
    take(Started, Site);
  }
  if (!Bytes->is(Op::Const))
    return;
  const uint8_t Alignment =
      IsAligned ? std::clamp<int64_t>(Bytes->value() & -Bytes->value(), 1, 16)
                : 1;
  if (pointsToShared(From) || IsAligned) {
    Event &Read = emit(Event::Read, Site, From);
    Read.Bytes = Bytes->value();
    Read.Alignment = Alignment;
    // Such a copy may fill with zeros in place of reading.
    Read.IsAsync = !pointsToShared(From);
  }
  if (!pointsToShared(To))
    return;
  Event &Copy = emit(Event::Write, Site, To);
  Copy.IsAsync = true;
  Copy.Alignment = Alignment;
  Copy.Bytes = Bytes->value();
  Copy.Stored = peek(From, /*IsPointer=*/false);
}

/// Of libcu++'s copies, those of a group or a barrier are steps.
void Tracer::startCopy(const CallExpr &E, const Arguments &Values) {
  if (Values.size() < 3 ||
      (nameOf(*E.getDirectCallee()) == "memcpy_async" &&
       (Values.size() != 4 || !isOwnPipeline(E.getArg(3)->getType()))))
    return;
  const Term *Bytes = Values[2];
  bool IsAligned = nameOf(*E.getDirectCallee()) != "memcpy_async";
  // An aligned_size_t<N> is a multiple of N.
  if (const auto *Aligned = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
          E.getArg(2)->getType()->getAsCXXRecordDecl()))
    if (const TemplateArgument &Step = Aligned->getTemplateArgs()[0];
        Step.getKind() == TemplateArgument::Integral) {
      Bytes = Pool.constant(Step.getAsIntegral().getSExtValue());
      IsAligned = true;
    }
  copy(E, Values[0], Values[1], Bytes, IsAligned);
}

/// The side of a square that a fragment covers in either layout; 0 if unknown.
static int64_t tileSide(QualType Fragment) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Fragment->getAsCXXRecordDecl());
  int64_t Side = Class ? 16 : 0;
  if (Class)
    for (const TemplateArgument &Size : Class->getTemplateArgs().asArray())
      if (Size.getKind() == TemplateArgument::Integral)
        Side = std::min(Side, Size.getAsIntegral().getSExtValue());
  return Side;
}

/// Which lane moves which element is unspecified. So the tile is dealt out to
/// the lanes in some way, and they are ordered among themselves.
void Tracer::moveMatrix(const CallExpr &E, bool Stores,
                        const Arguments &Values) {
  if (Values.size() < 3)
    return;
  const QualType Element = E.getArg(!Stores)->getType()->getPointeeType();
  const int64_t Side = tileSide(E.getArg(Stores)->getType());
  if (Side < 2 || Element.isNull() || Element->isVoidType())
    return;
  const Term *Two = Pool.constant(2);
  const Term *Row = Pool.binary(Op::Div, lane(), Two);
  const Term *Column = Pool.binary(Op::Mul, Pool.binary(Op::Rem, lane(), Two),
                                   Pool.constant(Side / 2));
  const Term *Address = Pool.rawOffset(
      Values[!Stores],
      Pool.binary(Op::Add, Pool.binary(Op::Mul, Row, Values[2]), Column),
      sizeOf(Element));
  const Guard *Outer = Path;
  if (2 * Side < WarpScope)
    push(Guard::Branch, Pool.binary(Op::Lt, Row, Pool.constant(Side)),
         Named.of(&E), Named.of(&E));
  Event &Access = emit(Stores ? Event::Write : Event::Read, E, Address);
  Access.Bytes = sizeOf(Element) * Side / 2;
  if (Stores)
    Access.Stored = Pool.apply(Named.of(&E), peek(Values[1]),
                               Pool.binary(Op::Div, special(Register::Rank),
                                           Pool.constant(WarpScope)));
  Path = Outer;
  emit(Event::Sync, E).Operation = {Collective::Handshake, WarpScope};
}

} // namespace cudatidy
