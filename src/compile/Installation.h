// Finds what is installed on this machine, without running any of it.
#ifndef CUDA_TIDY_COMPILE_INSTALLATION_H
#define CUDA_TIDY_COMPILE_INSTALLATION_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>
#include <vector>

namespace cudatidy {

/// The path of the running program.
std::string ownProgram();

/// A path in cuda-tidy's own installation, such as "share/cuda-tidy".
std::string ownFile(llvm::StringRef Relative);

struct Toolkit {
  std::string Root;
  std::vector<std::string> IncludeFolders;
  unsigned Major = 0;
  unsigned Minor = 0;
};

/// The toolkit at CudaPath if that is given, else that of the program Nvcc,
/// else the first in the environment, NVIDIA's wheels and the usual folders.
llvm::Expected<Toolkit> findToolkit(llvm::StringRef CudaPath,
                                    llvm::StringRef Nvcc);

struct Torch {
  /// The package's folder, such as .../site-packages/torch.
  std::string Root;
  std::string Version;
  /// Such as "c++17".
  std::string Standard;
  /// The folder of Python.h, or empty.
  std::string PythonHeaders;
};

/// The one that CUDA_TIDY_TORCH names, else that of the active environment, of
/// a .venv or venv at or above Folder, or of a Python on PATH.
std::optional<Torch> findTorch(llvm::StringRef Folder);

/// A folder inside a Python package that lies at or above Folder, or where
/// findTorch() looks. Empty if there is none.
std::string findPackage(llvm::StringRef Package, llvm::StringRef Inside,
                        llvm::StringRef Folder);

struct HostLibrary {
  /// Such as /usr/lib/gcc/x86_64-linux-gnu/12.
  std::string GccFolder;
  /// For a compiler that brings its own C library, as conda's does.
  std::string Sysroot;
};

/// The libstdc++ of the host compiler, which is a name, a path, a folder, or
/// empty for nvcc's choice.
std::optional<HostLibrary> findHostLibrary(llvm::StringRef Compiler);

} // namespace cudatidy

#endif
