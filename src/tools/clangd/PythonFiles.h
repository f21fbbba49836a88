// Lints the editor's Python files with the command, as clangd cannot read them.
#ifndef CUDA_TIDY_TOOLS_CLANGD_PYTHONFILES_H
#define CUDA_TIDY_TOOLS_CLANGD_PYTHONFILES_H

#include "llvm/Support/JSON.h"
#include "llvm/Support/ThreadPool.h"

namespace cudatidy {

class PythonFiles {
public:
  /// It is given the parameters of publishDiagnostics, on another thread.
  using Publisher = std::function<void(llvm::json::Value)>;
  explicit PythonFiles(Publisher Publish) : Publish(std::move(Publish)) {}

  /// A file is linted when it is opened, and when it is saved. Encoding is how
  /// the editor counts columns.
  void notice(llvm::StringRef Method, llvm::StringRef Uri,
              llvm::StringRef Encoding);

private:
  Publisher Publish;
  /// One thread, so that the results of a file come in order.
  llvm::StdThreadPool Queue{llvm::hardware_concurrency(1)};
};

} // namespace cudatidy

#endif
