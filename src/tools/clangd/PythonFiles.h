// Lints the editor's Python files with the command, as clangd cannot read them.
#ifndef CUDA_TIDY_TOOLS_CLANGD_PYTHONFILES_H
#define CUDA_TIDY_TOOLS_CLANGD_PYTHONFILES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ThreadPool.h"

namespace cudatidy {

class PythonFiles {
public:
  /// It is given the parameters of publishDiagnostics, on another thread.
  using Publisher = std::function<void(llvm::json::Value)>;
  explicit PythonFiles(Publisher Publish) : Publish(std::move(Publish)) {}

  /// Takes a notification about a document. Encoding is how the editor counts
  /// columns.
  void notice(llvm::StringRef Method, const llvm::json::Object &Params,
              llvm::StringRef Encoding);

private:
  struct Document {
    std::string Text;
    /// Counts its changes, so that only the latest is linted.
    std::atomic<unsigned> Serial = 0;
  };

  Publisher Publish;
  /// They stay when they are closed, as the queue refers to them.
  llvm::StringMap<Document> Documents;
  /// One thread, so that the results of a file come in order.
  llvm::StdThreadPool Queue{llvm::hardware_concurrency(1)};
};

} // namespace cudatidy

#endif
