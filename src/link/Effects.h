// What a host function does to memory and streams, as its callers see it.
#ifndef CUDA_TIDY_LINK_EFFECTS_H
#define CUDA_TIDY_LINK_EFFECTS_H

#include "link/Records.h"
#include "values/Binding.h"

namespace cudatidy {

/// A function with more is taken to have none.
constexpr size_t MaxEffects = 32;

/// The terms of a call that an effect keeps.
constexpr std::array EffectTerms = {&HostCall::To,     &HostCall::From,
                                    &HostCall::Bytes,  &HostCall::Stream,
                                    &HostCall::Handle, &HostCall::Flags};

/// Whether it is of a kind that effects have, with the terms that this needs.
bool isEffect(const HostCall &Does);

/// Whether a pointer comes from the function's caller.
bool isCallers(const Term *Pointer);

/// Adds an effect that happens on a path. One that the caller has no part in,
/// or whose condition it cannot compute, is left out or becomes a Wait.
void addEffect(std::vector<HostEffect> &All, HostEffect New, const Guard *Path,
               Terms &Pool);

/// An effect in the terms of a caller.
HostEffect restate(HostEffect OfCallee, Binding &Given);

/// Whether a check may have a finding about these effects, in the terms of a
/// caller that has memory of those Origins.
bool hasSuspect(ArrayRef<HostEffect> All,
                ArrayRef<std::pair<const Term *, HostMemory>> Origins);

} // namespace cudatidy

#endif
