// Finds the summaries of the files that a run was not asked about, and of the
// C++ files that can reach a kernel.
#ifndef CUDA_TIDY_RUN_RELATIVES_H
#define CUDA_TIDY_RUN_RELATIVES_H

#include "link/Graph.h"
#include "project/TextIndex.h"
#include "run/Runner.h"

namespace cudatidy {

/// How a run treats the files that it has not selected.
struct LinkScope {
  /// What the user named.
  std::vector<std::string> Paths;
  /// Whether the run reports on a C++ file under Paths, if that file is linked.
  std::function<bool(const CompileCommand &)> Selects;
  /// Whether a file that bears on the selected ones is parsed if its summary is
  /// not in the cache.
  bool ParsesMissing = false;
  /// Tells which files have changed. If set, the run also reports the findings
  /// in other files that a changed file has a part in.
  std::function<bool(llvm::StringRef)> HasChanged = nullptr;

  bool covers(llvm::StringRef File) const;
};

/// The passes that have a summary, with the graph whose modules they are.
struct LinkedPasses {
  std::vector<Analysed *> Members;
  std::shared_ptr<const Graph> Whole;
};

class Relatives {
public:
  Relatives(Project &Sources, const RunOptions &Options, const LinkScope &Scope)
      : Sources(Sources), Options(Options), Scope(Scope), Texts(Sources) {}

  /// It may be called again when Passes has grown.
  llvm::Expected<LinkedPasses> gather(llvm::MutableArrayRef<Analysed> Passes);

  /// The files that it has added to the passes.
  llvm::ArrayRef<Analysed> found() const { return Found; }
  /// The files that may bear on the selected ones, and that have no summary.
  llvm::ArrayRef<std::string> lacking() const { return Lacking; }
  /// Whether it has looked beyond the passes.
  bool hasSearched() const { return HasSearched; }

private:
  llvm::Error list(llvm::ArrayRef<Analysed> Passes);
  void recall(llvm::ArrayRef<Unit> Units);
  LinkedPasses join(llvm::MutableArrayRef<Analysed> Passes);
  bool addPlainFiles(const Graph &Whole);
  std::vector<Unit> takeRelated(const LinkedPasses &Joined);

  Project &Sources;
  const RunOptions &Options;
  const LinkScope &Scope;
  TextIndex Texts;
  bool HasSearched = false;
  /// The C++ files that are not linked so far.
  std::vector<CompileCommand> Plain;
  bool HasPlainHeaders = false;
  /// The units that are or may be linked, and that have no summary.
  std::vector<Unit> Missing;
  std::vector<Analysed> Found;
  std::vector<std::string> Lacking;
};

/// Whether the user named the file, or a header that it stands in for.
bool isAskedFor(const Analysed &Pass);

} // namespace cudatidy

#endif
