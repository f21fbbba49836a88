// The events of a host function in the order in which they happen. A loop's are
// there for each of its first iterations, and once more for all the rest.
#ifndef CUDA_TIDY_ANALYSIS_HOST_TIMELINE_H
#define CUDA_TIDY_ANALYSIS_HOST_TIMELINE_H

#include "ir/Trace.h"

namespace cudatidy {

struct Iteration {
  static constexpr unsigned Rest = ~0U;

  const Loop *Of;
  /// From 0, or Rest.
  unsigned Number;
  const Iteration *Outer, *Previous;
  mutable Terms::Memo Values = Terms::Memo();
};

/// One occurrence of an event.
struct Moment {
  const Event *At;
  /// Null outside all loops.
  const Iteration *In = nullptr;

  const Event *operator->() const { return At; }
  bool is(HostCall::Kinds Kind) const {
    return At->Asks && At->Asks->Kind == Kind;
  }
  /// Whether code runs here that may wait for anything, and queue anything.
  bool isUnknown() const {
    return At->Kind == Event::OpaqueCall || is(HostCall::Unknown);
  }
};

class Timeline {
public:
  Timeline(const Trace &Of, Terms &Pool);

  ArrayRef<Moment> moments() const { return Moments; }

  /// A term with the values that the variables of loops have at a moment. In
  /// the Rest of a loop they stay open.
  const Term *valueAt(const Term *Value, const Moment &When) const {
    return valueIn(Value, When.In);
  }

  /// Whether a test passes only if a call of the runtime has failed.
  bool showsFailure(const Guard &Test, const Event &Call) const;

  /// Whether some run surely has both, in this order. One of them must bring
  /// the other along, since two conditions may exclude each other in a way that
  /// we do not see.
  bool canFollow(const Moment &First, const Moment &Second) const;

  /// Whether every run that gets to one moment also has the other.
  bool brings(const Moment &One, const Moment &Other) const {
    return extraGuards(Other, One).empty();
  }

private:
  const Term *valueIn(const Term *Value, const Iteration *In) const;
  const Term *elementIn(const Term &Part, const Iteration *In) const;
  bool isDead(const Guard *Path, const Iteration *In) const;
  void add(ArrayRef<Event> Events, const Iteration *In);
  void addLoop(const Loop &Repeats, const Iteration *Outer);
  SmallVector<const Guard *> extraGuards(const Moment &Own,
                                         const Moment &Other) const;

  const Trace &Of;
  Terms &Pool;
  std::vector<Moment> Moments;
  std::deque<Iteration> Iterations;
};

/// Whether two moments lie in different iterations of one loop.
bool areInOtherIterations(const Moment &First, const Moment &Second);

} // namespace cudatidy

#endif
