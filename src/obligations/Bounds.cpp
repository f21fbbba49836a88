// Proves that each access is aligned, and inside its object where the size of
// that is known.
#include "obligations/Steps.h"
#include "values/Origin.h"

namespace cudatidy {

using Breach = llvm::function_ref<z3::expr(const Event &, const Target &,
                                           Execution &, ThreadAt &)>;

static Outcome
proveOfAccesses(const Subject &In, Obstacle::Kinds Kind,
                llvm::function_ref<bool(const Event &, const Target &)> Matters,
                Breach Breaks) {
  std::set<std::tuple<const Term *, const Guard *, int64_t>> Shown;
  for (const Event &E : In.Of.Events) {
    if ((!E.isAccess() && E.Kind != Event::Local) ||
        !Shown.emplace(E.Value, E.Path, E.Bytes).second)
      continue;
    const std::optional<Target> Own = targetOf(E.Value, In);
    if (!Own)
      return Obstacle{Obstacle::UnknownMemory, &E};
    if (!Matters(E, *Own))
      continue;
    Execution Run(In);
    ThreadAt Who = Run.anyThread(E.Path);
    Run.assume(Run.passes(E.Path, Who));
    if (const Outcome Left =
            Run.rulesOut(Breaks(E, *Own, Run, Who), {Kind, &E}))
      return Left;
  }
  return std::nullopt;
}

/// In bytes; null if the launch does not show it.
static const Term *sizeOf(const Target &Memory, const Subject &In) {
  if (!Memory.Object)
    return In.Context.SharedBytes;
  if (!Memory.Base->is(Op::Variable))
    return In.Context.extentOf(Memory.Object);
  const int64_t Bytes = Memory.Base->symbol()->size();
  return Bytes > 0 ? In.Pool.constant(Bytes) : nullptr;
}

Outcome proveBounds(const Subject &In) {
  return proveOfAccesses(
      In, Obstacle::Overrun,
      [&](const Event &, const Target &Memory) {
        return (Memory.Object && Memory.Base->is(Op::Variable)) ||
               sizeOf(Memory, In);
      },
      [&](const Event &E, const Target &Memory, Execution &Run, ThreadAt &Who) {
        const Term *Size = sizeOf(Memory, In);
        if (!Size || E.Bytes <= 0)
          return Run.Z.bool_val(true);
        const z3::expr Start = Run.offset(E.Value, Who);
        z3::expr IsOutside =
            Start < 0 || Start + Run.number(E.Bytes) > Run.hostValue(Size);
        for (const Term *Part = E.Value; Part->isDerived(); Part = Part->A)
          if (Part->is(Op::Element) && Part->C && !Part->A->is(Op::Variable) &&
              !Part->A->is(Op::Element)) {
            const z3::expr Index = Run.value(Part->B, Who);
            IsOutside =
                IsOutside || Index < 0 || Index >= Run.value(Part->C, Who);
          }
        if (Size->is(Op::Const) && In.Of.hasIntSubscript(E.Value))
          IsOutside =
              IsOutside || !Run.fits(Run.value(E.Value->B, Who), {32, true});
        return IsOutside;
      });
}

Outcome proveAlignment(const Subject &In) {
  return proveOfAccesses(
      In, Obstacle::Misalignment,
      [](const Event &E, const Target &) { return E.Alignment > 1; },
      [](const Event &E, const Target &, Execution &Run, ThreadAt &Who) {
        return z3::mod(Run.offset(E.Value, Who), Run.number(E.Alignment)) != 0;
      });
}

} // namespace cudatidy
