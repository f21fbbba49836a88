// The code of a summary, in memory and as bytes.
//
// The bytes are a list of records, each a Record and then numbers in signed
// LEB128. A record names an earlier one by its position among those of its
// kind, counted from 1, and none by 0. So terms cannot contain themselves.
#ifndef CUDA_TIDY_LINK_RECORDS_H
#define CUDA_TIDY_LINK_RECORDS_H

#include "ir/Trace.h"

namespace cudatidy {

/// A collective that a function reaches, in terms of its inputs.
struct Wait {
  Collective Operation;
  const Symbol *Site;
  const Term *Condition;
  /// Null if it has none.
  const Term *Mask;
};

/// What a host function does to its caller's memory, in terms of its inputs. An
/// Allocate has no To: the pointer is stored at Handle, or else returned. A
/// Wait stands for anything that may end the work before it.
struct HostEffect {
  HostCall Does;
  const Symbol *Site;
  const Term *Condition;
};

/// What is kept of a function.
struct FunctionCode {
  const Symbol *Function = nullptr;
  /// One for each of its entry's Calls.
  std::vector<const CallSite *> Calls;
  std::vector<const Promise *> Promises;
  std::vector<Wait> Waits;
  std::vector<HostEffect> Effects;
  /// As in a Trace, for the pointers that its calls pass.
  std::vector<std::pair<const Term *, HostMemory>> Origins;
  /// The integers among its inputs that its launches depend on.
  std::vector<const Term *> Sizes;
};

enum class Record : uint8_t {
  Symbol,
  Term,
  Loop,
  /// A Carried term with its variable.
  Carry,
  /// These two finish a Carry and a Loop, with terms that contain them.
  CarryNext,
  LoopTests,
  Guard,
  Promise,
  /// One for each of the summary's Functions, in order.
  Function,
  /// What follows is read only when a Body is asked for.
  EndOfFunctions,
  /// The loops of a function with restrict parameters, and its accesses through
  /// its parameters.
  Body,
  /// The whole trace of a device function.
  Callee,
};

/// Whether an event is a part of a Callee record.
inline bool isReplayed(const Event &E) {
  return E.Kind <= Event::OpaqueWrite || E.Kind == Event::Sync ||
         E.Kind == Event::Local || E.Kind == Event::LoopBegin ||
         E.Kind == Event::LoopEnd;
}

/// The terms of an event, in the order in which a Callee record has them.
constexpr std::array EventTerms = {&Event::Value, &Event::Stored,
                                   &Event::Operand, &Event::Result};
constexpr std::array EventFlags = {&Event::IsAsync, &Event::IsVolatile,
                                   &Event::Acquires, &Event::Releases,
                                   &Event::IsNonCoherent};
constexpr std::array CollectiveFlags = {
    &Collective::HasMask, &Collective::SameResult, &Collective::UsesStorage,
    &Collective::NeedsAll, &Collective::IsUnaligned};

} // namespace cudatidy

#endif
