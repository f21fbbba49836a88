// Precompiles the headers that several files share.
#ifndef CUDA_TIDY_RUN_PREAMBLES_H
#define CUDA_TIDY_RUN_PREAMBLES_H

#include "parse/Portable.h"
#include "run/HeaderChain.h"
#include "run/RepairBook.h"
#include "run/Workers.h"
#include <deque>

namespace cudatidy {

/// Files with the same flags share a tree of precompiled *layers*. The root has
/// the CUDA runtime. Each layer adds the headers that most of the files on its
/// parent can take next. Layers of libraries alone are portable: files that
/// differ in the project's own folders share them, and so do other projects.
class Preambles {
public:
  /// Takes the layers that the file can start from, the root first.
  using Continuation = std::function<void(std::vector<const Result *>)>;

  Preambles(Cache &Store, Workers &Pool, RepairBook &Repairs)
      : Store(Store), Pool(Pool), Repairs(Repairs) {}

  struct Needs {
    /// Such a file will soon be parsed again, so it gets a layer of its own.
    bool IsBeingEdited = false;
    /// clang-tidy's own checks read any function's body, and watch the
    /// preprocessor read the project. So their layers hold only the libraries
    /// that a file starts with, whole and in its order.
    bool HasStockChecks = false;
    /// The file gets no layer that includes one of these files.
    std::vector<std::string> Avoid;
  };

  void add(const CompileCommand &Command, Needs Asked, Continuation Then);

  /// Calls each continuation, now or from a task of the pool.
  void start();

private:
  struct File {
    const CompileCommand &Command;
    PortableCommand Split;
    HeaderChain Chain;
    Needs Asked;
    Continuation Then;
    /// A hash of all its flags.
    std::string Flags;
    /// Whether the project's flags have changed no layer of its libraries.
    bool IsPortable = true;
  };
  using Files = std::vector<File *>;

  /// What a layer adds to its parent.
  struct Contents {
    /// File::Flags of its users; empty if the layer is portable.
    std::string Flags;
    std::vector<std::string> Headers;

    bool suits(const File &Each) const;
    /// A line for the flags and for each header.
    std::string text() const;
  };

  struct Layer : Contents {
    std::string Key;
    const Layer *Parent = nullptr;
    std::optional<Result> Built;
  };

  void plant(const std::string &Key, bool IsPortable, const Files &Group);
  static void start(const File &Ready, const Layer *On);
  void spread(const Layer &On, Files Left);
  Contents choose(const Layer &On, const Files &Left) const;
  std::vector<std::string> &childrenOf(const Layer &Parent);
  Layer &layer(const Layer &Parent, Contents Own);
  void build(Layer &New, const Files &Takers);
  bool isChangedBy(const Layer &On, const File &Taker);
  void settle(const Layer &On, const Files &Takers);

  Cache &Store;
  Workers &Pool;
  RepairBook &Repairs;
  SharingScanner Scanner;
  std::deque<File> All;
  std::map<std::string, Files> ByFlags;
  std::deque<Layer> Layers;
  unsigned Builds = 0;
  /// The results of isChangedBy, by a layer's key and a file's flags.
  llvm::StringMap<bool> Changed;
  llvm::StringMap<bool> Existing;
  /// For the key of a layer, Result::Layers.
  std::map<std::string, std::vector<std::string>> Children;
};

} // namespace cudatidy

#endif
