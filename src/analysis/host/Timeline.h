// The events of a host function in execution order. The first iterations of
// each loop are unrolled, and one more pass stands for all the rest.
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
  /// Whether unknown code runs here, which may wait for or queue anything.
  bool isUnknown() const {
    return At->Kind == Event::OpaqueCall || is(HostCall::Unknown);
  }
};

class Timeline {
public:
  Timeline(const Trace &Of, Terms &Pool);

  ArrayRef<Moment> moments() const { return Moments; }

  /// A term with the values of the loop-carried variables at a moment. In
  /// Iteration::Rest they stay symbolic.
  const Term *valueAt(const Term *Value, const Moment &When) const {
    return valueIn(Value, When.In);
  }

  /// Whether a test passes only if a call of the runtime has failed.
  bool showsFailure(const Guard &Test, const Event &Call) const;

  /// Whether some execution surely has both moments, in this order. The path
  /// condition of one must imply that of the other, since two different
  /// conditions may exclude each other in a way that is not visible.
  bool canFollow(const Moment &First, const Moment &Second) const;

  /// Whether every execution that reaches One also reaches Other: the path
  /// condition of One implies that of Other.
  bool implies(const Moment &One, const Moment &Other) const {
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
