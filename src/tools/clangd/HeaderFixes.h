// Code actions for the fixes that edit a header, which clangd drops: a call in
// the open file passes one array twice, and the restrict to drop is in the
// kernel's header.
#ifndef CUDA_TIDY_TOOLS_CLANGD_HEADERFIXES_H
#define CUDA_TIDY_TOOLS_CLANGD_HEADERFIXES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"
#include <mutex>

namespace cudatidy {

struct HeaderFix {
  struct Header {
    std::string Path;
    /// As the checks saw it.
    uint64_t Size = 0;
    time_t Time = 0;
  };

  std::string Check;
  /// Of the finding, counted from 0.
  int64_t Line = 0;
  std::vector<Header> Headers;
  /// The protocol's edits, by URI.
  llvm::json::Object Changes;
};

/// Call it on the thread that is about to check a file.
void collectHeaderFixes();

/// The fixes of the open files. Any thread may call it.
class HeaderFixes {
public:
  /// Takes the fixes of the file that this thread checked last.
  void publish(llvm::StringRef Uri);

  /// Follows the editor's notifications, to know which files are unsaved.
  void notice(llvm::StringRef Method, llvm::StringRef Uri);

  /// The actions for a diagnostic. There are none for a header whose text may
  /// differ from what was checked.
  llvm::json::Array actionsFor(llvm::StringRef Uri,
                               const llvm::json::Object &Diagnostic);

private:
  std::mutex Lock;
  /// These go by real paths.
  llvm::StringMap<std::vector<HeaderFix>> Published;
  llvm::StringSet<> Unsaved;
};

} // namespace cudatidy

#endif
