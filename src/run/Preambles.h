// Precompiles the headers that several files share.
#ifndef CUDA_TIDY_RUN_PREAMBLES_H
#define CUDA_TIDY_RUN_PREAMBLES_H

#include "run/Cache.h"
#include "run/HeaderChain.h"
#include "run/Workers.h"
#include <deque>

namespace cudatidy {

/// Files with the same flags share a tree of precompiled *layers*. The root has
/// the CUDA runtime. Each layer adds the headers that most of the files on its
/// parent can take next.
class Preambles {
public:
  /// Takes the layers that the file can start from, the root first.
  using Continuation = std::function<void(std::vector<const Result *>)>;

  Preambles(Cache &Store, Workers &Pool) : Store(Store), Pool(Pool) {}

  struct Needs {
    /// Such a file will be back soon, and gets a layer of its own.
    bool IsBeingEdited = false;
    /// clang-tidy's own checks read any function's body, and watch the
    /// preprocessor read the project. So their layers hold only the libraries
    /// that a file starts with, whole and in its order.
    bool HasStockChecks = false;
    /// The file gets no layer that has read one of these.
    std::vector<std::string> Avoid;
  };

  void add(const CompileCommand &Command, Needs Asked, Continuation Then);

  /// Calls each continuation, now or from a task of the pool.
  void start();

private:
  struct File {
    const CompileCommand &Command;
    HeaderChain Chain;
    Needs Asked;
    Continuation Then;
  };
  using Files = std::vector<File *>;

  struct Layer {
    std::string Key;
    const Layer *Parent = nullptr;
    std::vector<std::string> Headers;
    std::optional<Result> Built;
  };

  static void start(const File &Ready, const Layer *On);
  void spread(const Layer &On, Files Left);
  std::vector<std::string> choose(const Files &Left) const;
  std::vector<std::string> &childrenOf(const Layer &Parent);
  Layer &layer(const Layer &Parent, std::vector<std::string> Headers);
  void build(Layer &New, const Files &Takers);
  void settle(const Layer &On, const Files &Takers);

  Cache &Store;
  Workers &Pool;
  SharingScanner Scanner;
  std::deque<File> All;
  std::map<std::string, Files> ByFlags;
  std::deque<Layer> Layers;
  unsigned Builds = 0;
  /// For the key of a layer, Result::Layers.
  std::map<std::string, std::vector<std::string>> Children;
};

} // namespace cudatidy

#endif
