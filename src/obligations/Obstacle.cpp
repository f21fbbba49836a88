#include "obligations/Obstacle.h"

#include "values/Origin.h"

namespace cudatidy {

static std::string nameOfEvent(const Event &E) {
  const Term *Base =
      E.Value && E.Kind != Event::Sync ? baseOf(E.Value) : nullptr;
  const Symbol *Named = !Base                    ? nullptr
                        : Base->is(Op::Variable) ? Base->symbol()
                                                 : declarationOf(*Base);
  const bool IsAccess = E.isAccess() || E.Kind == Event::Local;
  return std::string(E.Kind == Event::Sync ? (E.Operation.Threads < BlockScope
                                                  ? "the warp operation"
                                                  : "the barrier")
                     : !IsAccess           ? "the call"
                     : E.Kind == Event::Atomic           ? "the update"
                     : E.Kind != Event::Read && E.Stored ? "the write"
                                                         : "the read") +
         (IsAccess && Named ? " of '" + Named->name() + "'" : "") +
         " on line " + std::to_string(E.Site->line());
}

std::string describe(const Obstacle &Left) {
  const std::string At = Left.At ? nameOfEvent(*Left.At) : "its code";
  switch (Left.Kind) {
  case Obstacle::Divergence:
    return "threads may part before " + At;
  case Obstacle::AbsentLanes:
    return At + " may lack lanes";
  case Obstacle::Race:
    return At + " may meet " +
           (Left.Other == Left.At ? "the same of another thread"
                                  : nameOfEvent(*Left.Other));
  case Obstacle::Unwritten:
    return At + " may come before any write";
  case Obstacle::Overrun:
    return At + " may be out of bounds";
  case Obstacle::Misalignment:
    return At + " may be misaligned";
  case Obstacle::Overflow:
    return "a number may overflow on the way to " + At;
  case Obstacle::UnknownMemory:
    return "it is not known which object " + At + " touches";
  case Obstacle::UnknownCode:
    return "the prover does not know what " + At + " does";
  case Obstacle::Pipeline:
    return "the prover does not follow asynchronous steps, such as " + At;
  case Obstacle::HostLoop:
    return "a loop on the host changes its launch";
  case Obstacle::OutOfSteps:
    return "the prover ran out of steps at " + At;
  }
  llvm_unreachable("all kinds are listed");
}

StringRef remedyFor(const Obstacle &Left) {
  switch (Left.Kind) {
  case Obstacle::Divergence:
    return "an assertion that they answer its tests alike would settle it";
  case Obstacle::AbsentLanes:
    return "a full mask, in blocks of whole warps, would settle it";
  case Obstacle::Race:
    return "a barrier, or an assertion that keeps the indices apart, would "
           "settle it";
  case Obstacle::Overrun:
    return "an assertion on its index would settle it";
  case Obstacle::Misalignment:
    return "an assertion that its offset is a multiple would settle it";
  case Obstacle::OutOfSteps:
    return "a higher --effort may settle it";
  default:
    return "";
  }
}

} // namespace cudatidy
