#include "source/Gaps.h"

#include "source/Index.h"
#include "source/Symbols.h"
#include "llvm/ADT/SetVector.h"

namespace cudatidy {

using Gaps = std::vector<std::pair<const FunctionDecl *, Limit>>;
static thread_local llvm::SetVector<Gaps::value_type, Gaps> Noted;

StringRef describe(Limit Reached) {
  switch (Reached) {
  case Limit::Steps:
    return "it takes too many steps to follow with all its calls";
  case Limit::Nesting:
    return "its code is nested too deeply";
  case Limit::Loops:
    return "its loops are nested too deeply or change too much";
  case Limit::Variables:
    return "it has too many variables";
  case Limit::CallDepth:
    return "its calls are nested too deeply";
  case Limit::Recursion:
    return "a recursive call in it was not followed";
  case Limit::Promises:
    return "it makes too many restrict promises";
  case Limit::Pointers:
    return "it takes too many pointers to compare";
  case Limit::Simulation:
    return "its threads take too many steps to simulate";
  case Limit::Solver:
    return "the solver could not decide whether a fault can happen in it";
  case Limit::NoScenario:
    return "no inputs were found with which the host launches it";
  case Limit::NoShape:
    return "no launch shows which threads of its three-dimensional block form "
           "a warp";
  case Limit::NoCluster:
    return "no launch shows its cluster, and its arrivals add up in none that "
           "was tried";
  case Limit::DroppedCalls:
    return "it is called only in code that the preprocessor drops";
  case Limit::NoInstance:
    return "it is a template without an instance, so only what holds for all "
           "template arguments was checked";
  case Limit::StandIn:
    return "it is a template without an instance, so it was checked only with "
           "int or float for its types";
  case Limit::Dormant:
    return "it is a template without an instance, and Clang finds an error in "
           "it";
  case Limit::Broken:
    return "Clang could not make sense of a part of it";
  case Limit::FailedAssertion:
    return "one of its assertions failed in every run";
  case Limit::UnknownCode:
    return "an address or a condition in it comes from code that was not "
           "followed";
  case Limit::UnknownOrder:
    return "its threads wait for each other in a way that is not modelled";
  case Limit::SkippedIterations:
    return "one of its loops is too long to run to its end";
  case Limit::UnknownWait:
    return "it is right only if a call that is not followed waits for the GPU";
  case Limit::HostVariant:
    return "it fails only as the host's pass sees it, which is not what the "
           "GPU "
           "runs";
  case Limit::HostTest:
    return "a test of its sizes on the host could not be read";
  case Limit::Unreached:
    return "no run reached one of its accesses or barriers";
  case Limit::Launches:
    return "it is launched in too many ways, or through too many callers";
  }
  llvm_unreachable("every limit has a description");
}

void noteGap(const FunctionDecl &Function, Limit Reached) {
  Noted.insert({&writtenForm(Function), Reached});
}

void noteGap(const Symbol &Function, Limit Reached) {
  if (!Function.IsStored)
    noteGap(*functionOf(&Function), Reached);
}

Gaps notedGaps() { return {Noted.begin(), Noted.end()}; }

Gaps takeGaps() { return Noted.takeVector(); }

} // namespace cudatidy
