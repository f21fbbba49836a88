// Who calls whom across files, from the lists of their summaries.
#ifndef CUDA_TIDY_LINK_GRAPH_H
#define CUDA_TIDY_LINK_GRAPH_H

#include "ir/Llvm.h"
#include "link/Summary.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"

#include <memory>
#include <optional>
#include <unordered_map>

namespace cudatidy {

/// One pass over one file.
struct Module {
  std::shared_ptr<const Summary> Of;
  BuildPlace Place;
  /// For a further pass over a file, the module of its first. Other files link
  /// with that one.
  std::optional<unsigned> FirstPass = std::nullopt;
};

/// A function of a module.
struct Node {
  unsigned In, Index;

  bool operator==(const Node &Other) const {
    return In == Other.In && Index == Other.Index;
  }
};

class Graph {
public:
  struct Caller {
    Node From;
    /// An index into its Calls.
    unsigned Call;
  };

  explicit Graph(std::vector<Module> Modules);

  ArrayRef<Module> modules() const { return Modules; }
  const FunctionEntry &entry(Node Of) const {
    return Modules[Of.In].Of->Functions[Of.Index];
  }
  SmallVector<Node> nodesOf(unsigned In) const;
  /// Numbers all nodes from 0 to size().
  unsigned idOf(Node Of) const { return FirstIds[Of.In] + Of.Index; }
  unsigned size() const { return Flags.size(); }

  /// The definitions that a call from a module may reach. None if they are not
  /// all known.
  SmallVector<Node, 1> resolve(unsigned From, const Import &Callee) const;
  SmallVector<Node, 1> targetsOf(Node From, unsigned Call) const;
  /// Whether a module implements the interface of a virtual method for another
  /// class. The CPU backend's `engine.add(x, x)` does not reach the GPU's.
  bool isRivalOf(unsigned In, Node Method) const;
  /// A module's own function, as other files link with it.
  std::optional<Node> find(unsigned In, uint64_t Name) const;
  ArrayRef<Caller> callersOf(Node Of) const { return Callers[idOf(Of)]; }

  /// Whether it has one of these flags, or may get it from what it calls.
  bool reaches(Node Of, unsigned Any) const {
    return (Flags[idOf(Of)] & Any) != 0;
  }

  /// The functions behind the calls of some modules that have one of the flags,
  /// or with 0 all of them. The modules' own are among them.
  std::vector<Node> below(ArrayRef<unsigned> Roots, unsigned Any) const;
  /// The modules' functions with one of the flags, and their callers, for as
  /// long as those have one too.
  std::vector<Node> above(ArrayRef<unsigned> Roots, unsigned Any) const;

  /// The names that a module calls and that several files define, of which one
  /// matters to the checks, with nothing to tell which is meant.
  std::vector<StringRef> undecidedIn(unsigned In) const;

private:
  SmallVector<Node, 1> nearest(unsigned From, ArrayRef<Node> Definitions) const;
  bool areOfTwoPrograms(unsigned A, unsigned B) const;
  void propagate();

  std::vector<Module> Modules;
  std::vector<unsigned> FirstIds;
  std::unordered_map<uint64_t, SmallVector<Node, 1>> Definitions;
  /// From a virtual method to the names of those that override it.
  std::unordered_map<uint64_t, SmallVector<uint64_t, 1>> Overriders;
  /// For each module: its strong definitions, sorted, and the targets of each
  /// of its imports.
  std::vector<std::vector<uint64_t>> Strong;
  std::vector<std::vector<SmallVector<Node, 1>>> Resolved;
  /// The targets that have a `main`.
  llvm::StringSet<> Executables;
  std::vector<SmallVector<Caller, 1>> Callers;
  std::vector<uint16_t> Flags;
};

/// The flags that make a function matter to the files that call it.
constexpr unsigned MattersToCallers =
    FunctionEntry::Promises | FunctionEntry::Waits | FunctionEntry::Effects |
    FunctionEntry::Runs;

} // namespace cudatidy

#endif
