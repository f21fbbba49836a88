// The facts about one translation unit, computed on demand and shared by all
// checks.
#ifndef CUDA_TIDY_TRACER_PROGRAM_H
#define CUDA_TIDY_TRACER_PROGRAM_H

#include "ir/Trace.h"
#include "source/Index.h"
#include "source/Symbols.h"
#include "tracer/Constants.h"
#include "tracer/Linkage.h"

#include <map>
#include <memory>
#include <set>

namespace cudatidy {

class Uniformity;

class Program {
public:
  Program(ASTContext &Context, ProjectNames Names, Preprocessor *PP = nullptr,
          LinkSetup Setup = {});
  ~Program();

  /// It scales every budget.
  unsigned Effort = 1;
  /// The same for the prover alone. Above 1, verdicts say why they are no
  /// proof.
  unsigned ProofEffort = 1;
  /// Whether anyone will see that a verdict is `proved` and not `tested`.
  bool WantsProofs = false;
  /// What is wrong with the stated facts that traces have met so far.
  std::set<std::string> UnreadFacts;

  ASTContext &context() const { return Context; }
  const ProjectNames &names() const { return Names; }
  Index &index() { return Functions; }
  Symbols &symbols() { return Named; }
  Terms &terms() { return Pool; }
  Linkage &linkage() { return Links; }
  Constants &constants() { return Folded; }

  /// The trace of a function for any block shape. Null while that trace is
  /// being made, which happens in recursion.
  const Trace *trace(const FunctionDecl &Function) {
    return trace(Function, /*IsSketch=*/false);
  }

  /// The trace of a function, for the block shape that its launches and its
  /// launch bounds show if it is a kernel.
  const Trace &launchedTrace(const FunctionDecl &Function);

  /// Traces that cover the device code with one of the Outline features: of the
  /// kernels, and of the device functions that no other trace follows.
  ArrayRef<const Trace *> deviceTraces(unsigned Features);

  /// The same, with a stand-in for each kernel template that nothing here
  /// names.
  std::vector<const Trace *> runnableTraces(unsigned Features);

  /// The same for the kernels alone.
  std::vector<const Trace *> kernelTraces(unsigned Features = Outline::Kernel);

  /// Traces of the host's state: of each function that leads to the runtime or
  /// to a launch, and of the other methods of its class. Callees come first.
  ArrayRef<const Trace *> hostTraces();

  /// What an analysis keeps for all checks that ask it. It begins empty.
  template <class T> std::optional<T> &kept() {
    static char Key;
    std::shared_ptr<void> &Slot = Kept[&Key];
    if (!Slot)
      Slot = std::make_shared<std::optional<T>>();
    return *static_cast<std::optional<T> *>(Slot.get());
  }

  /// Traces that hold the promises of all functions; some are sketches.
  std::vector<const Trace *> promiseTraces();

  /// The traces of the functions that launch kernels.
  ArrayRef<const Trace *> launchers();

  /// A trace that holds a function's calls; it may be a sketch.
  const Trace *callTrace(const FunctionDecl &Function);

  /// The trace of a device function for its callers in other files. Null unless
  /// the file has relocatable device code.
  const Trace *exportedTrace(const FunctionDecl &Function);

  /// The trace of the maker of a promise, in this file or another. Null if it
  /// has no body there.
  const Trace *bodyOf(const Symbol &Maker);

  /// The Launched events of one kernel or instance, in all files.
  ArrayRef<const Event *> launchesOf(const FunctionDecl &Kernel);
  bool isLaunchedElsewhere(const FunctionDecl &Kernel) {
    return !Links.launchesOf(Kernel).empty();
  }

  /// The calls of a host function that leads to a launch. Those in other files
  /// count if they tell of the Sizes.
  std::vector<IncomingCall> callsOf(const Symbol &Function,
                                    const LaunchSizes &Sizes);

  /// What callers of a function must honour, in terms of its inputs.
  ArrayRef<const Promise *> promisesOf(const FunctionDecl &Function);

  Uniformity &uniformity(const Trace &Of);

  /// Whether a function is analysed: it parsed, and it is no template, or one
  /// without instances, of which only what holds for all arguments is known.
  bool isAnalysed(const FunctionDecl &Function);

  /// Whether a device function's only calls are under an #if that fails, as one
  /// for another architecture does. They may pass what it needs.
  bool isCalledOnlyInDroppedCode(const FunctionDecl &Function);

  /// Whether this is the host's pass, and a function of the trace tests
  /// `__CUDA_ARCH__`. The GPU then runs other code.
  bool isHostVariant(const Trace &Code) const;

  /// Whether no other file can launch a kernel, and this one does not name it.
  bool isNeverLaunched(const FunctionDecl &Kernel);

  /// Whether the stream 0 is each thread's own, and not the legacy stream.
  bool hasPerThreadStreams() const;

private:
  const FunctionDecl *standIn(const FunctionDecl &Kernel);
  BlockShape shapeOf(const FunctionDecl &Kernel);
  const Trace *keep(const FunctionDecl &Function, BlockShape Shape,
                    Trace::Details Detail, bool IsCalled = false);
  const Trace *trace(const FunctionDecl &Function, bool IsSketch);
  const Trace *promiseTrace(const FunctionDecl &Function);
  /// Traces that cover the functions for which Make gives one. A lambda has one
  /// of its own unless the function around it follows it.
  std::vector<const Trace *>
  traces(llvm::function_ref<const Trace *(const FunctionDecl &)> Make);

  ASTContext &Context;
  ProjectNames Names;
  Preprocessor *PP;
  Terms Pool;
  Linkage Links;
  Index Functions;
  Symbols Named;
  Constants Folded;
  std::vector<std::unique_ptr<Trace>> Storage;
  llvm::DenseMap<const FunctionDecl *, const Trace *> Plain, Sketches, Launched;
  llvm::DenseMap<const FunctionDecl *, const FunctionDecl *> StandIns;
  std::map<unsigned, std::vector<const Trace *>> ByFeatures;
  std::optional<std::vector<const Trace *>> Launchers, OfHost;
  llvm::DenseMap<const void *, std::shared_ptr<void>> Kept;
  llvm::DenseMap<const FunctionDecl *, std::vector<const Event *>> Launches;
  llvm::DenseSet<const FunctionDecl *> HasAllLaunches;
  llvm::DenseMap<const FunctionDecl *, std::vector<const FunctionDecl *>>
      Callers;
  std::deque<Promise> OwnPromises;
  llvm::DenseMap<const FunctionDecl *, std::vector<const Promise *>> Promises;
  llvm::DenseMap<const Trace *, std::unique_ptr<Uniformity>> Uniformities;
  bool HasCallers = false;
  unsigned Nesting = 0;
};

/// Whether a frame's code is written in the traced function: it is that
/// function, or one of its lambdas.
bool isOwnCode(const Frame &In);

} // namespace cudatidy

#endif
