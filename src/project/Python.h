// Has src/python/reader find the CUDA in Python files.
#ifndef CUDA_TIDY_PROJECT_PYTHON_H
#define CUDA_TIDY_PROJECT_PYTHON_H

#include "project/Origins.h"
#include "llvm/Support/Error.h"

namespace cudatidy {

/// What one call of a builder compiles.
struct PythonProgram {
  /// The package whose headers it gets, or empty.
  std::string Package;
  std::vector<EmbeddedSource> Parts, Headers;
};

/// A CUDAExtension in setup.py, or a call of cpp_extension.load.
struct PythonExtension {
  /// With links resolved.
  std::vector<std::string> Sources;
  /// Whether it has more, which could not be worked out.
  bool IsOpen = false;
  std::vector<std::string> CudaFlags, HostFlags;
};

struct PythonGap {
  std::string File;
  int64_t Start = 0;
  std::string Reason;
};

struct PythonFile {
  /// Why it could not be read, or empty.
  std::string Error;
  std::vector<PythonProgram> Programs;
  std::vector<PythonExtension> Extensions;
  std::vector<PythonGap> Gaps;
};

bool isPython(llvm::StringRef File);

/// Both go by the words of a Python file, so that others cost nothing.
bool mayEmbedCuda(llvm::StringRef Text);
bool mayBuildExtension(llvm::StringRef Text);

/// Takes the files' paths and texts, and gives one result for each.
llvm::Expected<std::vector<PythonFile>>
readPython(llvm::ArrayRef<std::pair<std::string, std::string>> Files);

} // namespace cudatidy

#endif
