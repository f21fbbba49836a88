#include "analysis/host/HostState.h"

#include "cuda/Spaces.h"
#include "values/Origin.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

const Term *streamOf(const Event &E) {
  if (E.Start)
    return E.Start->Stream;
  return E.Asks && E.Asks->Kind >= HostCall::Copy &&
                 E.Asks->Kind <= HostCall::Work
             ? E.Asks->Stream
             : nullptr;
}

HostState::HostState(const Trace &Of, Program &Unit)
    : Of(Of), Pool(Unit.terms()), Named(Of, Pool, Unit.hasPerThreadStreams()) {
  const Event *Work = nullptr;
  for (const Event &E : Of.Events) {
    const bool IsOpaque =
        E.Kind == Event::OpaqueRead || E.Kind == Event::OpaqueWrite;
    if (E.Start) {
      llvm::append_range(Uses[&E], cudatidy::usesOf(E, Unit));
    } else if (IsOpaque && Work && Work->Site == E.Site) {
      Uses[Work].push_back({E.Value, false, true, nullptr});
    } else if (E.isAccess()) {
      Uses[&E].push_back(
          {E.Value, E.Kind != Event::Read, false, &E, Pool.constant(E.Bytes)});
    } else if (!E.Asks) {
      continue;
    } else if (E.Asks->Kind == HostCall::Allocate) {
      Allocations.try_emplace(E.Asks->To, &E);
    } else if (E.Asks->Kind == HostCall::Pin ||
               E.Asks->Kind == HostCall::Unpin) {
      Pins[baseOf(E.Asks->To)].push_back(&E);
    } else if (E.Asks->Kind == HostCall::TensorData) {
      // Under `if (x.is_cuda())`, a tensor is on the device in only one arm.
      HostMemory &Known =
          Tensors.try_emplace(E.Asks->To, E.Asks->Memory).first->second;
      Known = Known == E.Asks->Memory ? Known : HostMemory::Unknown;
    } else if (E.Asks->Kind == HostCall::Work) {
      Work = &E;
    } else if (streamOf(E)) {
      for (const bool Writes : {false, true})
        if (const Term *Pointer = Writes ? E.Asks->To : E.Asks->From)
          Uses[&E].push_back(
              {Pointer, Writes, E.Asks->IsPartial, nullptr, E.Asks->Bytes});
    }
  }
}

ArrayRef<HostState> HostState::all(Program &Unit) {
  auto &Known = Unit.kept<std::vector<HostState>>();
  if (!Known) {
    std::vector<HostState> All;
    for (const Trace *Each : Unit.hostTraces())
      All.emplace_back(*Each, Unit);
    Known.emplace(std::move(All));
  }
  return *Known;
}

const Event *HostState::allocationOf(const Term *Pointer) const {
  return Allocations.lookup(baseOf(Pointer));
}

HostMemory HostState::memoryOf(const Term *Pointer) const {
  return Pins.contains(baseOf(Pointer)) ? HostMemory::Pinned
                                        : allocatorOf(Pointer);
}

HostMemory HostState::memoryAt(const Term *Pointer, const Event &When) const {
  const SmallVector<const Event *, 2> All = Pins.lookup(baseOf(Pointer));
  // If the first call unregisters the memory, a caller has registered it.
  bool IsPinned = !All.empty() && All.front()->Asks->Kind == HostCall::Unpin;
  for (const Event *Each : All)
    IsPinned = Each < &When ? Each->Asks->Kind == HostCall::Pin : IsPinned;
  return IsPinned ? HostMemory::Pinned : allocatorOf(Pointer);
}

HostMemory HostState::allocatorOf(const Term *Pointer) const {
  // A loop may swap a pointer for another.
  for (const Term *At = Pointer; At != baseOf(Pointer);)
    if (At->is(Op::Carried) && At->carry().Next &&
        baseOf(At->carry().Next) != baseOf(At))
      return HostMemory::Unknown;
    else
      At = At->is(Op::Carried) ? At->carry().Initial : At->A;
  const Term *Base = baseOf(Pointer);
  if (const HostMemory Side = Tensors.lookup(Base); Side != HostMemory::Unknown)
    return Side;
  if (const Event *Made = Allocations.lookup(Base))
    return Made->Asks->Memory;
  if (!Base->is(Op::Variable) || !namedOf(Base->symbol()))
    return HostMemory::Unknown;
  if (Base->symbol()->Space != MemorySpace::Device)
    return HostMemory::Automatic;
  return isManaged(*variableOf(Base->symbol())) ? HostMemory::Managed
                                                : HostMemory::DeviceSymbol;
}

const Timeline &HostState::timeline() const {
  if (!Order)
    Order = std::make_unique<Timeline>(Of, Pool);
  return *Order;
}

SmallVector<PointerUse, 2> HostState::usesAt(const Moment &When) const {
  SmallVector<PointerUse, 2> All(usesOf(*When.At));
  for (PointerUse &Each : All) {
    Each.Pointer = timeline().valueAt(Each.Pointer, When);
    Each.Bytes = timeline().valueAt(Each.Bytes, When);
  }
  return All;
}

/// By "API synchronization behavior" in the runtime's manual, and as measured.
/// Where the memory is unknown, a call without a stream is taken to wait.
bool HostState::isAwaited(const Moment &Work) const {
  if (!Work.is(HostCall::Copy) && !Work.is(HostCall::Fill))
    return false;
  const HostCall &Call = *Work->Asks;
  const auto SideOf = [&](const Term *Pointer) {
    return Pointer ? memoryAt(timeline().valueAt(Pointer, Work), *Work.At)
                   : HostMemory::Unknown;
  };
  const auto IsOfHost = [](HostMemory Memory) {
    return isPageable(Memory) || Memory == HostMemory::Pinned;
  };
  const HostMemory To = SideOf(Call.To), From = SideOf(Call.From);
  if (Call.IsAsync)
    return Call.Kind == HostCall::Copy &&
           (isPageable(To) || (IsOfHost(To) && IsOfHost(From)));
  if (IsOfHost(To) || To == HostMemory::Managed)
    return true;
  if (Call.Kind == HostCall::Fill)
    return false;
  if (IsOfHost(From) || From == HostMemory::Managed)
    return true;
  return !(Call.Flags && Call.Flags->isConst(3)) &&
         !(To == HostMemory::Device && From == HostMemory::Device);
}

} // namespace cudatidy
