#include "analysis/LaunchLimits.h"

#include "cuda/Spaces.h"
#include "launch/Contexts.h"
#include "values/Origin.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

constexpr int64_t MaxDynamicSharedSizeAttribute = 8;

bool mayOptIn(const Symbol &Kernel, Program &Unit) {
  const auto Names = [&](const Term *Root) {
    return anyTerm(Root, [&](const Term *T) {
      return T->is(Op::Function) &&
             functionOf(T->symbol())->getCanonicalDecl() ==
                 functionOf(&Kernel)->getCanonicalDecl();
    });
  };
  const auto OnlyAsks = [](const Event &E) {
    const auto *Call = dyn_cast<CallExpr>(stmtOf(E.Site));
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    if (!Callee || !isLibrary(*Callee) || !nameOf(*Callee).starts_with("cuda"))
      return false;
    Expr::EvalResult Which;
    return !llvm::is_contained(
               {"cudaFuncSetAttribute", "cudaKernelSetAttributeForDevice"},
               nameOf(*Callee)) ||
           (!Call->getArg(1)->isValueDependent() &&
            Call->getArg(1)->EvaluateAsInt(Which, Callee->getASTContext()) &&
            Which.Val.getInt() != MaxDynamicSharedSizeAttribute);
  };
  for (const FunctionDecl *Function : Unit.index().functions())
    if (Unit.index().outline(*Function).reaches(Outline::NamesKernel) &&
        !Function->isDependentContext())
      if (const Trace *Code = Unit.trace(*Function))
        for (const Event &E : Code->Events)
          if (E.Kind == Event::Write ? Names(E.Stored)
                                     : (E.Kind == Event::OpaqueRead ||
                                        E.Kind == Event::OpaqueWrite) &&
                                           Names(E.Value) && !OnlyAsks(E))
            return true;
  return false;
}

int64_t staticSharedBytes(const Trace &Kernel) {
  llvm::SmallPtrSet<const Symbol *, 8> Seen;
  int64_t Bytes = 0;
  for (const Event &E : Kernel.Events)
    if (const Symbol *Variable =
            E.isAccess() && E.Kind != Event::Write && pointsToShared(E.Value)
                ? variableAt(E.Value)
                : nullptr;
        Variable && !Variable->IsExtern && Seen.insert(Variable).second)
      Bytes += Variable->size();
  return Bytes;
}

bool isChosenFromConstants(const Term *Value) {
  if (Value->is(Op::Select))
    return isChosenFromConstants(Value->B) && isChosenFromConstants(Value->C);
  return Value->is(Op::Const) ||
         (Value->isBinary() && Value->Height < 12 &&
          isChosenFromConstants(Value->A) && isChosenFromConstants(Value->B));
}

bool isLimitedByProgram(const Term *Size) {
  return isChosenFromConstants(Size) ||
         (Size->is(Op::Min) &&
          (Size->A->is(Op::Const) || Size->B->is(Op::Const)) && isExact(Size) &&
          !(Size->A->is(Op::Min) || Size->B->is(Op::Min)));
}

const Term *threadsIn(ArrayRef<const Term *> Block, Terms &Pool) {
  return Pool.binary(Op::Mul, Block[0],
                     Pool.binary(Op::Mul, Block[1], Block[2]));
}

} // namespace cudatidy
