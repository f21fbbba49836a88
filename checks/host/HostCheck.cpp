#include "host/HostCheck.h"

#include "values/Origin.h"

namespace cudatidy {

void HostCheck::examine(Program &Unit) {
  Seen.clear();
  for (const HostState &State : HostState::all(Unit))
    examine(State, Unit);
}

bool HostCheck::warnAt(const Event &At, const Event *Other,
                       const Twine &Message) {
  const Frame *In = At.In;
  while (In->Caller && !isOwnCode(*In) && !(Other && siteWithin(*Other, In)))
    In = In->Caller;
  const Symbol *Site = siteWithin(At, In);
  if (!Seen.insert({At.Site, Other ? Other->Site : nullptr}).second ||
      !warn(beginOf(Site), Message))
    return false;
  if (Site != whereItIs(At))
    note(whereItIs(At), "that happens here");
  return true;
}

void HostCheck::noteOrigin(const Term *Pointer, const HostState &State) {
  if (const Event *Made = State.allocationOf(Pointer))
    note(whereItIs(*Made), "the memory comes from here");
  else if (const Symbol *Variable = variableAt(Pointer))
    note(Variable, "it is declared here");
}

StringRef describe(HostMemory Memory) {
  switch (Memory) {
  case HostMemory::Device:
    return "device memory";
  case HostMemory::Pinned:
    return "pinned memory";
  case HostMemory::Managed:
    return "managed memory";
  case HostMemory::DeviceSymbol:
    return "a device variable";
  case HostMemory::Malloc:
    return "memory from malloc";
  case HostMemory::New:
    return "memory from new";
  case HostMemory::NewArray:
    return "memory from new[]";
  default:
    return "ordinary host memory";
  }
}

bool isCalled(const Trace &Host, Program &Unit) {
  return llvm::any_of(Unit.hostTraces(), [&](const Trace *Other) {
    return Other->Followed.contains(Host.Function);
  });
}

} // namespace cudatidy
