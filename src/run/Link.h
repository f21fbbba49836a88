// The link step. It joins the summaries, and analyses a file again if other
// files may change its findings.
#ifndef CUDA_TIDY_RUN_LINK_H
#define CUDA_TIDY_RUN_LINK_H

#include "run/Relatives.h"

namespace cudatidy {

/// What the link step has done, and what it could not do.
struct LinkReport {
  /// The C++ files that were reported on.
  size_t PlainFiles = 0;
  /// How many files were analysed again, and the time of the link step, which
  /// includes those analyses but not the first ones.
  size_t Relinked = 0;
  double Seconds = 0;
  /// Files that may bear on the findings, and have no current summary.
  std::vector<std::string> Lacking;
  /// The gaps in the files that the link step has added.
  std::vector<Gap> Unparsed;
  /// Functions with several definitions, any of which may be the one that is
  /// called.
  std::vector<std::string> Undecided;
};

class Link {
public:
  Link(Project &Sources, const RunOptions &Options, LinkScope Scope)
      : Options(Options), Scope(std::move(Scope)),
        Others(Sources, Options, this->Scope) {}

  /// Updates the passes with their whole-program results. It may be called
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
  /// By file, the functions that a changed file may pass sizes to.
  llvm::StringMap<llvm::StringSet<>> CalledByChange;
};

} // namespace cudatidy

#endif
