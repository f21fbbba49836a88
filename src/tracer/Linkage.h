// How one file stands to the others of its program: what its checks ask of
// them, and what their summaries answer.
#ifndef CUDA_TIDY_TRACER_LINKAGE_H
#define CUDA_TIDY_TRACER_LINKAGE_H

#include "cuda/Clang.h"
#include "link/Linker.h"

namespace cudatidy {

/// By default, a file is analysed alone.
struct LinkSetup {
  /// Whether a summary of the file will be made.
  bool Summarises = false;
  /// The program, and the file's module in it.
  std::shared_ptr<const Graph> Whole = nullptr;
  unsigned Own = 0;
  /// As for a Linker.
  std::function<bool(unsigned)> IsCurrent = nullptr;
  /// Whether the file is C++ that takes part only for its calls of CUDA code.
  bool IsPlain = false;
  /// Whether the run shows its kernels' verdicts, which proofs improve.
  bool WantsProofs = false;
};

/// The integer inputs of a function that one of its launches depends on.
struct LaunchSizes {
  const Event *Started;
  SmallVector<const Term *> All;
  /// Those that decide the block, or an address in shared memory. A number for
  /// any other shows no fault that leaving it free does not.
  SmallVector<const Term *> Decisive;
  /// The pointers that it hands to the kernel, whose extents a caller may know.
  SmallVector<const Term *> Buffers = {};
};

class Linkage {
public:
  /// What has been asked about a function.
  struct Question {
    /// FunctionEntry's flags.
    uint16_t Flags = 0;
    SmallVector<const Term *> Sizes;
  };

  Linkage(LinkSetup Setup, Terms &Pool);

  bool summarises() const { return Setup.Summarises; }
  bool isPlain() const { return Setup.IsPlain; }
  /// Null unless there are summaries to read.
  Linker *linker() { return Joined ? &*Joined : nullptr; }

  /// The features of an Outline that a function has by its code elsewhere.
  unsigned featuresOf(const FunctionDecl &Function);

  /// The definitions in summaries that a call may reach. Class is that of the
  /// object in a virtual call, and else null.
  SmallVector<Node, 1> targetsOf(const FunctionDecl &Callee,
                                 const CXXRecordDecl *Class);
  /// Whether a target is the function that this file has for a callee.
  bool isOwn(Node Target, const FunctionDecl &Callee);
  bool mayReach(const Guard *Path, Node Target) const {
    return Joined && Joined->mayReach(Setup.Own, Path, Target);
  }
  /// None unless the callee has one definition.
  ArrayRef<Wait> waitsOf(const FunctionDecl &Callee,
                         const CXXRecordDecl *Class);

  /// The same for its whole trace.
  const Trace *traceOf(const FunctionDecl &Callee, const CXXRecordDecl *Class);

  ArrayRef<HostEffect> effectsOf(const FunctionDecl &Callee);

  // These are questions.
  ArrayRef<const Event *> launchesOf(const FunctionDecl &Kernel);
  std::vector<IncomingCall> callsOf(const FunctionDecl &Function,
                                    const LaunchSizes &Sizes);
  /// Says that a finding rests on a launch.
  void askAbout(const Event &Started) { Shown.insert(&Started); }
  void askForBodyOf(const FunctionDecl &Declared);

  /// Each launch that callsOf() was asked for, with the function asked about.
  std::vector<std::pair<const Event *, const FunctionDecl *>> launchers() const;

  Question questionAbout(const FunctionDecl &Function) const;

private:
  bool mayBeCalledElsewhere(const FunctionDecl &Function) const;

  LinkSetup Setup;
  std::optional<Linker> Joined;
  llvm::DenseMap<const FunctionDecl *, uint16_t> Asked;
  llvm::DenseMap<const FunctionDecl *, std::vector<LaunchSizes>> Launches;
  llvm::DenseSet<const Event *> Shown;
  llvm::DenseMap<std::pair<const FunctionDecl *, const CXXRecordDecl *>,
                 SmallVector<Node, 1>>
      Targets;
};

/// A call as a summary names it.
Import importOf(const FunctionDecl &Callee, const CXXRecordDecl *Class);

/// The identifier that a caller's text has for a function. For a constructor or
/// an operator, that is its class.
StringRef wordOf(const FunctionDecl &Function);

} // namespace cudatidy

#endif
