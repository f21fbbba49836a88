// The link step. It joins the summaries, and has those files analysed again
// whose findings the others may change.
#ifndef CUDA_TIDY_RUN_LINK_H
#define CUDA_TIDY_RUN_LINK_H

#include "run/Relatives.h"

namespace cudatidy {

/// What the link step has done, and what it could not do.
struct LinkReport {
  /// The C++ files that were reported on.
  size_t PlainFiles = 0;
  /// The files that were analysed again, and the time of the step, which
  /// includes that but no file's first analysis.
  size_t Relinked = 0;
  double Seconds = 0;
  /// Files that may bear on the findings, and have no current summary.
  std::vector<std::string> Lacking;
  /// What was not followed in the further files.
  std::vector<Gap> Unparsed;
  /// Functions with several definitions, of which any may be meant.
  std::vector<std::string> Undecided;
};

class Link {
public:
  Link(Project &Sources, const RunOptions &Options, LinkScope Scope)
      : Options(Options), Scope(std::move(Scope)),
        Others(Sources, Options, this->Scope) {}

  /// Gives the passes their results in the whole program. It may be called
  /// again when there are more passes.
  llvm::Error update(llvm::MutableArrayRef<Analysed> Passes);

  /// Adds the findings in the files that are not among the passes.
  void addFindings(std::vector<Finding> &Sorted) const;

  /// The files that have taken part besides the passes.
  llvm::ArrayRef<Analysed> others() const { return Others.found(); }

  const LinkReport &report() const { return Report; }

private:
  void relink(llvm::ArrayRef<LinkJob> Jobs, llvm::ArrayRef<Analysed *> Members);
  void findCalledByChange(const LinkedPasses &Joined);
  bool restsOnChange(const Finding &Found, const Analysed &In) const;
  void takeStock(const LinkedPasses &Joined);

  const RunOptions &Options;
  const LinkScope Scope;
  Relatives Others;
  LinkReport Report;
  /// By file, the functions that a changed file may hand sizes to.
  llvm::StringMap<llvm::StringSet<>> CalledByChange;
};

} // namespace cudatidy

#endif
