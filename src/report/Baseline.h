// A file of accepted findings, so that only new ones are reported.
#ifndef CUDA_TIDY_REPORT_BASELINE_H
#define CUDA_TIDY_REPORT_BASELINE_H

#include "report/Identity.h"
#include "llvm/Support/Error.h"
#include <map>

namespace cudatidy {

/// Paths in a baseline are relative to its own folder.
class Baseline {
public:
  static llvm::Expected<Baseline> read(llvm::StringRef Path);

  /// Parses the text of a baseline that lies in the absolute Folder.
  static llvm::Expected<Baseline> parse(llvm::StringRef Text,
                                        llvm::StringRef Folder);

  /// Replaces the file atomically. Parse errors are left out.
  static llvm::Error write(llvm::StringRef Path,
                           llvm::ArrayRef<Finding> Findings);

  /// Removes the accepted findings, and returns how many those were. AsStored
  /// gives a finding as it would have been written, if that differs.
  unsigned
  filter(std::vector<Finding> &Findings,
         llvm::function_ref<Finding(const Finding &)> AsStored = nullptr) const;

private:
  explicit Baseline(llvm::StringRef Folder) : Folder(Folder) {}

  std::string Folder;
  std::map<Identity, uint64_t> Counts;
};

} // namespace cudatidy

#endif
