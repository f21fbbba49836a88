// Precompiles the headers that several files start with.
#ifndef CUDA_TIDY_RUN_PREAMBLES_H
#define CUDA_TIDY_RUN_PREAMBLES_H

#include "compile/Translate.h"
#include "project/Includes.h"
#include "run/Cache.h"
#include "run/Workers.h"

namespace cudatidy {

/// Files with the same flags form a tree by their leading headers. A node that
/// enough of them pass through is precompiled, on top of the one above it.
class Preambles {
public:
  /// Takes the precompiled header to start from, if there is one.
  using Continuation = std::function<void(const Result *)>;

  Preambles(Cache &Store, Workers &Pool) : Store(Store), Pool(Pool) {}

  /// A file that is being edited will be back soon, and gets its own. It gets
  /// none that has read one of the files to Avoid.
  void add(const CompileCommand &Command, bool IsBeingEdited,
           const std::vector<std::string> &Avoid, Continuation Then);

  /// Calls each continuation, now or from a task of the pool.
  void start();

private:
  struct Node {
    /// Of any file that passes through.
    const CompileCommand *Command = nullptr;
    std::string Key;
    std::map<std::string, Node> Children;
    std::vector<Continuation> Files;
    /// Whether it is worth building for one file, which will be back.
    bool IsWanted = false;
    bool ShouldBuild = false;
    std::optional<Result> Built;
  };

  unsigned plan(Node &At, bool IsRoot);
  void build(Node &At, const Result *Base,
             const std::vector<std::string> &Headers);
  void proceed(Node &At, const Result *Base,
               const std::vector<std::string> &Headers);

  Cache &Store;
  Workers &Pool;
  IncludeScanner Scanner;
  std::map<std::string, Node> Roots;
};

} // namespace cudatidy

#endif
