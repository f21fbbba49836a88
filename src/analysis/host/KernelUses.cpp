#include "analysis/host/KernelUses.h"

#include "values/Origin.h"
#include "clang/AST/Decl.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

bool isGlobalAccess(const Event &E) {
  if (!E.isAccess())
    return false;
  const Term *Base = baseOf(E.Value);
  return Base->is(Op::Variable) ? Base->symbol()->Space == MemorySpace::Device
                                : isInput(*Base);
}

bool polls(const Event &Access) {
  const Guard *In = iterationOf(Access.Path);
  return In && Access.Result && !Access.Value->Loops &&
         In->Repeats->endDependsOn(
             [&](const Term *T) { return T == Access.Result; });
}

LaunchContext ownContext(const Event &Started) {
  const Launch &Start = *Started.Start;
  return {&Started, Start.Grid, Start.Block, Start.Arguments, {}};
}

bool isFollowed(const PointerUse &Use, const Event &Started, Terms &Pool) {
  if (!Use.By)
    return true;
  // A reference parameter is left to cuda-kernel-reference-parameter.
  const Term *Base = baseOf(Use.By->Value);
  const LaunchContext Context = ownContext(Started);
  return !Base->is(Op::Variable) &&
         !(Base->parameter() && Base->symbol()->is(Symbol::Reference)) &&
         !InHostTerms(Context, Pool)(conjunction(Pool, Use.By->Path))
              ->isConst(0);
}

const Trace *kernelOf(const Event &Started, Program &Unit) {
  const FunctionDecl *Kernel =
      Started.Start->Kernel ? functionOf(Started.Start->Kernel) : nullptr;
  return Kernel && Kernel->hasBody() && Unit.isAnalysed(*Kernel)
             ? &Unit.launchedTrace(*Kernel)
             : nullptr;
}

/// Whether an index has a term that is neither the thread's nor a constant, as
/// `offset + i` has and `row * width + i` has not.
static bool isShifted(const Term *Address, Terms &Pool) {
  LinearForm Offset;
  Offset.add(originOf(Address, Pool).Offset);
  return llvm::any_of(
      llvm::make_first_range(Offset.Multiples), [](const Term *Part) {
        return Part->is(Op::Carried)
                   ? Part->mentions(Term::Inputs)
                   : Part->mentions(Term::Memory) ||
                         !Part->mentions(Term::Thread | Term::Block);
      });
}

/// The end offset of an access `p[2]`, or of an unguarded `p[threadIdx.x]`;
/// else null.
static const Term *endOf(const Event &Access, Terms &Pool) {
  LinearForm Offset;
  Offset.add(originOf(Access.Value, Pool).Offset);
  if (Offset.isConstant())
    return Pool.constant(Offset.Constant + Access.Bytes);
  return !Access.Path && Offset.Constant == 0 && Offset.Multiples.size() == 1 &&
                 Offset.Multiples.front() ==
                     std::pair(Pool.special(Register::ThreadX), Access.Bytes)
             ? Pool.binary(Op::Mul, Pool.special(Register::BlockDimX),
                           Pool.constant(Access.Bytes))
             : nullptr;
}

/// In the kernel's own terms.
static ArrayRef<PointerUse> ownUses(const Trace &Kernel, Program &Unit) {
  auto &Known =
      Unit.kept<llvm::DenseMap<const Trace *, std::vector<PointerUse>>>();
  if (!Known)
    Known.emplace();
  const auto [Entry, IsNew] = Known->try_emplace(&Kernel);
  if (!IsNew)
    return Entry->second;
  llvm::MapVector<const Term *, PointerUse> All;
  for (const Event &E : Kernel.Events) {
    if (!isGlobalAccess(E))
      continue;
    const Term *Base = baseOf(E.Value);
    const Term *End = endOf(E, Unit.terms());
    PointerUse &Use =
        All.insert({Base, {Base, false, false, &E, End}}).first->second;
    if (End != Use.Bytes)
      Use.Bytes = End && Use.Bytes
                      ? Unit.terms().binary(Op::Max, Use.Bytes, End, {64, true})
                      : nullptr;
    Use.Writes |= E.Kind != Event::Read;
    // Atomics and flags count as partial uses: two kernels may well update one
    // counter concurrently, and a flag is meant to be set while the kernel
    // runs.
    Use.IsPartial = Use.IsPartial || E.Kind == Event::Atomic || E.IsVolatile ||
                    polls(E) || isShifted(E.Value, Unit.terms());
  }
  llvm::append_range(Entry->second, llvm::make_second_range(All));
  return Entry->second;
}

SmallVector<PointerUse> usesOf(const Event &Started, Program &Unit) {
  SmallVector<PointerUse> All;
  const LaunchContext Context = ownContext(Started);
  InHostTerms Bound(Context, Unit.terms());
  if (const Trace *Kernel = kernelOf(Started, Unit)) {
    for (PointerUse Each : ownUses(*Kernel, Unit)) {
      Each.Pointer = Bound(Each.Pointer);
      Each.Bytes = Each.Bytes ? Bound(Each.Bytes) : nullptr;
      All.push_back(Each);
    }
  } else if (Started.Start->Kernel) {
    for (const auto [Parameter, Value] :
         llvm::zip(functionOf(Started.Start->Kernel)->parameters(),
                   Context.Arguments))
      if (const QualType Type = Parameter->getType(); Type->isPointerType())
        All.push_back(
            {Value, !Type->getPointeeType().isConstQualified(), true, nullptr});
  }
  llvm::erase_if(All, [](const PointerUse &Each) {
    return Each.Pointer->is(Op::Const) || Each.Pointer->is(Op::Undefined);
  });
  return All;
}

} // namespace cudatidy
