// Joins the code of summaries: what a function promises and waits for, through
// any number of files, and how it is called and launched.
#ifndef CUDA_TIDY_LINK_LINKER_H
#define CUDA_TIDY_LINK_LINKER_H

#include "link/Graph.h"
#include "link/Reader.h"

#include <functional>
#include <memory>

namespace cudatidy {

/// A call, with the function that makes it.
struct IncomingCall {
  const Symbol *Caller;
  const CallSite *Call;
};

/// It reads a summary's code when that is first needed.
class Linker {
public:
  /// The code of a module that is not current is left out.
  Linker(const Graph &Calls, Terms &Pool,
         std::function<bool(unsigned)> IsCurrent = nullptr);

  const Graph &graph() const { return Calls; }

  /// What the callers of a function must honour, in terms of its inputs.
  ArrayRef<const Promise *> promisesOf(Node Function);
  /// The promises that a function's calls meet in other files, in its own
  /// terms.
  ArrayRef<const Promise *> promisesMetIn(Node Function);
  /// Whether a virtual call with several targets can be taken to reach one. A
  /// test on the way to it may have asked the object what it can do.
  bool mayReach(unsigned From, const Guard *Path, Node Target) const;
  /// Null for a function whose code is left out.
  const Symbol *symbolOf(Node Function);
  /// The accesses of the maker of a promise; null if they were not stored.
  const Trace *bodyOf(const Symbol &Maker);

  /// The whole trace of a device function; null if it was not stored.
  const Trace *traceOf(Node Function);
  ArrayRef<Wait> waitsOf(Node Function);

  /// What a host function does to its caller's memory, in order.
  ArrayRef<HostEffect> effectsOf(Node Function);
  /// Whether a function's calls meet an effect in another file that may make a
  /// finding.
  bool meetsSuspectEffect(Node Function);

  /// The launches of a kernel in other files.
  ArrayRef<const Event *> launchesOf(Node Kernel);

  /// The calls of a function in other files.
  std::vector<IncomingCall> callsOf(Node Function);
  /// Whether one of those passes a number for one of the Sizes, which are among
  /// the function's inputs. With AlsoLimits, it is enough to constrain one.
  bool hasTellingCaller(Node Function, ArrayRef<const Term *> Sizes,
                        bool AlsoLimits);
  /// The same for what its summary asks. Nothing if that is not current.
  std::optional<bool> hasTellingCaller(Node Function, bool AlsoLimits);
  /// All calls of a stored function.
  std::vector<IncomingCall> callsOf(const Symbol &Function);

  /// The symbol that all files use for a field or a global. It is Own, unless a
  /// summary has named it first.
  const Symbol *share(uint64_t Name, const Symbol *Own);

private:
  struct Facts {
    std::optional<std::vector<const Promise *>> Met, Handed, Promises;
    std::optional<std::vector<Wait>> Waits;
    std::optional<std::vector<HostEffect>> HandedEffects, Effects;
    std::optional<std::vector<const Event *>> Launches;
  };

  const FunctionCode *codeOf(Node Function);
  ArrayRef<const Promise *> promisesHandedUp(Node Function);
  ArrayRef<HostEffect> effectsHandedUp(Node Function);
  void forEachEffectMetIn(
      Node Function,
      llvm::function_ref<void(ArrayRef<HostEffect>, const CallSite &)> Visit);
  bool isSeenInItsFile(Node From, unsigned Call, Node Target) const;
  const CallSite *sureCall(Graph::Caller By);
  bool tellsOf(Graph::Caller By, ArrayRef<const Term *> Sizes, bool AlsoLimits,
               unsigned Depth);

  const Graph &Calls;
  Terms &Pool;
  std::function<bool(unsigned)> IsCurrent;
  SharedSymbols Shared;
  /// Null for a module that is not current.
  std::map<unsigned, std::unique_ptr<Reader>> Readers;
  llvm::DenseMap<const Symbol *, Node> Nodes;
  llvm::DenseMap<const Symbol *, Reader *> Makers;
  std::map<unsigned, Facts> Known;
  unsigned Nesting = 0;
  std::deque<Promise> Restated;
  std::deque<Frame> Frames;
  std::deque<Event> Events;
};

} // namespace cudatidy

#endif
