// What a message calls the buffers, streams and events of host code.
#ifndef CUDA_TIDY_CHECKS_HOST_NAMES_H
#define CUDA_TIDY_CHECKS_HOST_NAMES_H

#include "analysis/host/HostState.h"

namespace cudatidy {

/// The variable or field that an event gets a pointer from, in quotes.
std::string nameOfBuffer(const Term *Pointer, const Moment &By,
                         const HostState &State,
                         StringRef Otherwise = "memory");

/// Such as "the stream 'side'" or "the default stream".
std::string nameOfStream(const Moment &Work, const HostState &State);

/// The event that a call records or waits for, in quotes.
std::string nameOfEvent(const Event &Call);

/// The function that an event calls, in quotes.
std::string nameOfCall(const Event &Call);

} // namespace cudatidy

#endif
