#include "analysis/host/Queues.h"

#include "source/Gaps.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

const Term *streamAt(const Moment &Now, const HostState &State) {
  const Term *Stream = Now->Start  ? Now->Start->Stream
                       : Now->Asks ? Now->Asks->Stream
                                   : nullptr;
  return Stream ? State.Named.named(State.timeline().valueAt(Stream, Now))
                : nullptr;
}

void noteDoubt(const Event &Call, const HostState &State, Program &Unit) {
  noteGap(*State.Of.Function, Limit::UnknownWait);
  if (const auto *Site = dyn_cast<CallExpr>(stmtOf(Call.Site));
      Site && Site->getDirectCallee())
    Unit.linkage().askForBodyOf(*Site->getDirectCallee());
}

bool Queues::areOne(const Term *A, const Term *B) const {
  const Handles::Relation Are = State.Named.compare(A, B);
  return Are == Handles::Same ||
         (Are == Handles::MayBeSame && Assumed == MayBeOne);
}

/// Whether two streams are ordered. The legacy stream synchronises with all but
/// the non-blocking ones, and a stream of unknown origin may be the legacy one.
bool Queues::keepOrder(const Term *A, const Term *B) const {
  const auto Leads = [&](const Term *Own, const Term *Other) {
    return areOne(Own, State.Pool.constant(1)) &&
           !State.Named.isNonBlocking(Other);
  };
  return areOne(A, B) || Leads(A, B) || Leads(B, A);
}

bool Queues::isAfter(const Term *Stream, const Item &Old) const {
  return llvm::any_of(
      Old.Streams, [&](const Term *Each) { return keepOrder(Each, Stream); });
}

bool Queues::covers(const Term *Event, const Item &Old) const {
  return llvm::any_of(Old.Events,
                      [&](const Term *Each) { return areOne(Each, Event); });
}

void Queues::queue(const Term *Stream, const Moment *By) {
  for (Item &Old : Items)
    if (!llvm::is_contained(Old.Streams, Stream) && isAfter(Stream, Old))
      Old.Streams.push_back(Stream);
  if (By)
    Items.push_back({By, {Stream}});
}

void Queues::waitFor(const Term *Stream) {
  // A wait for a blocking stream covers only the legacy stream's work that
  // precedes some work in that stream.
  llvm::erase_if(Items, [&](const Item &Old) {
    return areOne(Stream, State.Pool.constant(1))
               ? isAfter(Stream, Old)
               : llvm::any_of(Old.Streams, [&](const Term *Each) {
                   return areOne(Each, Stream);
                 });
  });
}

/// Recording an event replaces its earlier record.
void Queues::record(const Moment &Now, const Term *Event, const Term *Stream) {
  queue(Stream);
  for (Item &Old : Items) {
    if (!Event->Loops && llvm::is_contained(Old.Events, Event) &&
        State.timeline().implies(*Old.By, Now))
      llvm::erase(Old.Events, Event);
    if (isAfter(Stream, Old))
      Old.Events.push_back(Event);
  }
}

void Queues::order(const Moment &Now) {
  // An unknown call or a launch in an unknown stream may order any item. A
  // graph's node does not run yet.
  if (Now.isUnknown() || (Now->Start && Now->Start->Kind != LaunchKind::Graph))
    for (Item &Old : Items)
      Old.Doubt = Old.Doubt ? Old.Doubt : Now.At;
  // A volatile access is taken for the host polling until the GPU is done.
  if (Now->IsVolatile)
    Items.clear();
  if (!Now->Asks)
    return;
  const HostCall &Call = *Now->Asks;
  const Term *Stream = streamAt(Now, State);
  const Term *Event = State.timeline().valueAt(Call.Handle, Now);
  if (Call.Kind == HostCall::Record) {
    record(Now, Event, Stream);
  } else if (Call.Kind == HostCall::Enqueue) {
    queue(Stream);
    for (Item &Old : Items)
      if (covers(Event, Old)) {
        Old.Streams.push_back(Stream);
        Old.IsJoined = true;
      }
  } else if (Call.Kind == HostCall::Wait && Stream) {
    waitFor(Stream);
  } else if (Call.Kind == HostCall::Wait && Event) {
    llvm::erase_if(Items, [&](const Item &Old) { return covers(Event, Old); });
  } else if (Call.Kind == HostCall::Wait || Call.Kind == HostCall::Unpin ||
             (Call.Kind == HostCall::Release && !Call.IsAsync &&
              !isPageable(Call.Memory))) {
    Items.clear();
  }
}

} // namespace cudatidy
