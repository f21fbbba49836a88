#include "link/Effects.h"

#include "values/Origin.h"

namespace cudatidy {

bool isEffect(const HostCall &Does) {
  switch (Does.Kind) {
  case HostCall::Allocate:
  case HostCall::Wait:
  case HostCall::Unknown:
    return !Does.To && !Does.From && !Does.Stream;
  case HostCall::Release:
  case HostCall::Pin:
    return Does.To;
  case HostCall::Copy:
  case HostCall::Fill:
  case HostCall::Run:
    return Does.Stream && (!Does.Flags || (Does.To && Does.From));
  default:
    return false;
  }
}

bool isCallers(const Term *Pointer) {
  return Pointer && isInput(*baseOf(Pointer)) &&
         baseOf(Pointer)->mentions(Term::Inputs);
}

/// False if a test that the caller cannot compute stands in the way, such as
/// `if (--references == 0)`.
static bool addPath(HostEffect &To, const Guard *Path, Terms &Pool) {
  for (; Path; Path = Path->Outer)
    if (Path->Kind < Guard::Assertion)
      To.Condition =
          Pool.both(inFirstIteration(Path->Condition, Pool), To.Condition);
  return isUpToCaller(To.Condition) && !To.Condition->isConst(0);
}

static bool areAlike(const HostEffect &A, const HostEffect &B) {
  return A.Does.Kind == B.Does.Kind && A.Condition == B.Condition &&
         llvm::all_of(EffectTerms,
                      [&](auto Each) { return A.Does.*Each == B.Does.*Each; });
}

void addEffect(std::vector<HostEffect> &All, HostEffect New, const Guard *Path,
               Terms &Pool) {
  HostCall &Does = New.Does;
  for (const auto Each : EffectTerms)
    Does.*Each = inFirstIteration(Does.*Each, Pool);
  for (const Term **Pointer : {&Does.To, &Does.From})
    if (*Pointer && !isCallers(*Pointer))
      *Pointer = Pool.unknown();
  if (Does.Stream && !isUpToCaller(Does.Stream))
    Does.Stream = Pool.unknown();
  // Memory that may be pinned counts as pinned.
  const bool IsKept = (isCallers(Does.To) || isCallers(Does.From) ||
                       Does.Kind == HostCall::Allocate) &&
                      isEffect(Does) &&
                      (Does.Kind == HostCall::Pin || addPath(New, Path, Pool));
  const auto Add = [&](const HostEffect &Each) {
    if (All.empty() || !areAlike(All.back(), Each))
      All.push_back(Each);
  };
  if (IsKept)
    Add(New);
  const bool MayWait =
      Does.Kind == HostCall::Copy
          ? !IsKept || !Does.IsAsync
          : llvm::is_contained({HostCall::Release, HostCall::Record,
                                HostCall::Enqueue, HostCall::Wait},
                               Does.Kind);
  if (Does.Kind == HostCall::Wait ||
      ((MayWait || Does.Kind == HostCall::Unknown) && !All.empty()))
    Add({{MayWait ? HostCall::Wait : HostCall::Unknown},
         New.Site,
         Pool.constant(1)});
}

HostEffect restate(HostEffect OfCallee, Binding &Given) {
  for (const auto Each : EffectTerms)
    OfCallee.Does.*Each = Given(OfCallee.Does.*Each);
  OfCallee.Condition = Given(OfCallee.Condition);
  return OfCallee;
}

static bool mayOverrun(const Term *Base, const Term *Bytes) {
  if (!Bytes || !Base->is(Op::Allocation) || !Base->B)
    return false;
  LinearForm Excess;
  Excess.add(Bytes);
  Excess.add(Base->B, -1);
  return Excess.Constant >= (Excess.isConstant() ? 1 : 0) &&
         llvm::all_of(llvm::make_second_range(Excess.Multiples),
                      [](int64_t Factor) { return Factor > 0; });
}

bool hasSuspect(ArrayRef<HostEffect> All,
                ArrayRef<std::pair<const Term *, HostMemory>> Origins) {
  const auto MemoryAt = [&](const Term *Base) {
    for (const auto &[Own, Memory] : Origins)
      if (Own == Base)
        return Memory;
    return !Base->is(Op::Variable) ? HostMemory::Unknown
           : Base->symbol()->Space == MemorySpace::Device
               ? HostMemory::DeviceSymbol
               : HostMemory::Automatic;
  };
  bool IsAwaited = false;
  for (const HostEffect &Each : llvm::reverse(All)) {
    const HostCall &Does = Each.Does;
    IsAwaited |= Does.Kind == HostCall::Wait;
    if (Each.Condition->isConst(0))
      continue;
    if (Does.Kind == HostCall::Allocate || Does.Kind == HostCall::Release)
      return true;
    for (const bool IsSource : {false, true}) {
      const Term *Pointer = IsSource ? Does.From : Does.To;
      if (!Pointer)
        continue;
      const HostMemory Memory = MemoryAt(baseOf(Pointer));
      const bool IsOutOfReach =
          isPageable(Memory) || Memory == HostMemory::DeviceSymbol;
      const bool IsShared =
          Memory == HostMemory::Pinned || Memory == HostMemory::Managed;
      // The data of a tensor, in the default stream.
      const bool MayBeInOtherStream = Does.Stream &&
                                      Does.Stream->is(Op::Const) &&
                                      baseOf(Pointer)->is(Op::Storage);
      if (MayBeInOtherStream || (IsShared && !IsAwaited) ||
          mayOverrun(baseOf(Pointer), Does.Bytes) ||
          (Does.Kind == HostCall::Copy
               ? Does.Flags && contradicts(Does.Flags->constant().value_or(-1),
                                           IsSource, Memory)
               : IsOutOfReach))
        return true;
    }
  }
  return false;
}

} // namespace cudatidy
