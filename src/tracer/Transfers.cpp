// Asynchronous copies and WMMA: accesses that the language does not show.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

void Tracer::copy(const Stmt &Site, const Term *To, const Term *From,
                  const Term *Bytes, bool IsAsync, bool IsAligned) {
  if (IsAsync && isDeep()) {
    Step Started{Step::Copy, Step::Plain};
    Started.To = To;
    Started.Bytes = Bytes;
    take(Started, Site);
    return;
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
  Copy.IsAsync = IsAsync;
  Copy.Alignment = Alignment;
  Copy.Bytes = Bytes->value();
  Copy.Stored = peek(From, /*IsPointer=*/false);
}

/// Of libcu++'s copies, those of a group or a barrier are left out: their wait
/// orders the threads, too.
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
  copy(E, Values[0], Values[1], Bytes, /*IsAsync=*/true, IsAligned);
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
  const Term *Row = Pool.binary(Op::Rem, Pool.binary(Op::Div, lane(), Two),
                                Pool.constant(Side));
  const Term *Column = Pool.binary(Op::Mul, Pool.binary(Op::Rem, lane(), Two),
                                   Pool.constant(Side / 2));
  const Term *Address = Pool.rawOffset(
      Values[!Stores],
      Pool.binary(Op::Add, Pool.binary(Op::Mul, Row, Values[2]), Column),
      sizeOf(Element));
  Event &Access = emit(Stores ? Event::Write : Event::Read, E, Address);
  Access.Bytes = sizeOf(Element) * Side / 2;
  if (Stores)
    Access.Stored = Pool.apply(Named.of(&E), peek(Values[1]),
                               Pool.binary(Op::Div, special(Register::Rank),
                                           Pool.constant(WarpScope)));
  emit(Event::Sync, E).Operation = {Collective::Handshake, WarpScope};
}

} // namespace cudatidy
