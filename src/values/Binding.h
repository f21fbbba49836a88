// Restates what is known of a function in the terms of one of its callers.
#ifndef CUDA_TIDY_VALUES_BINDING_H
#define CUDA_TIDY_VALUES_BINDING_H

#include "ir/Trace.h"

#include <functional>

namespace cudatidy {

/// How many promises a function hands to its callers.
constexpr unsigned MaxPromises = 64;
/// How many calls above a launch are taken into account.
constexpr unsigned MaxCallers = 10;

/// It refers to the call.
class Binding {
public:
  /// Peek gives what is at an address when the call is made. By default the
  /// call's Memory tells.
  Binding(const CallSite &Call, Terms &Pool,
          std::function<const Term *(const Term *)> Peek = nullptr)
      : Call(Call), Pool(Pool), Peek(std::move(Peek)) {}

  /// Null gives null.
  const Term *operator()(const Term *OfCallee);

  /// Nothing, if this call never gets to the promise.
  std::optional<Promise> operator()(const Promise &OfCallee,
                                    const Term *Reached, const Symbol *Site);

private:
  const Term *replacement(const Term *T);
  const Term *stored(const Term *Address);

  const CallSite &Call;
  Terms &Pool;
  std::function<const Term *(const Term *)> Peek;
  Terms::Memo Done;
};

/// Whether a caller could make two of a promise's pointers the same.
bool dependsOnCaller(const Promise &Made);

/// Whether a value is computed from a function's inputs and constants alone.
bool isUpToCaller(const Term *Value);

/// A value with each variable of a loop as the loop starts with it.
const Term *inFirstIteration(const Term *Value, Terms &Pool);

/// Adds the integer parameters and their fields that a value is computed from,
/// each once.
void addIntegerInputs(const Term *Value, SmallVectorImpl<const Term *> &Into);

/// The same for the pointer parameter that an address is based on.
void addPointerInputs(const Term *Address, SmallVectorImpl<const Term *> &Into);

} // namespace cudatidy

#endif
