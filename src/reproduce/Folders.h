// Writes the folders of --reproduce.
#ifndef CUDA_TIDY_REPRODUCE_FOLDERS_H
#define CUDA_TIDY_REPRODUCE_FOLDERS_H

#include "compile/Command.h"
#include "report/Finding.h"

namespace cudatidy {

/// The name of a finding's folder, such as "scan.cu-12-5-shared-race".
std::string folderNameOf(const Finding &Found);

/// For a finding with a Scenario, and the command of its Unit. What lies below
/// Root is named by relative paths, so that the checkout can be copied.
/// Embedded is the Unit's text, if that comes from a Python file.
llvm::Error writeReproducer(const Finding &Found, const CompileCommand &Command,
                            llvm::StringRef Folder, llvm::StringRef Root,
                            llvm::StringRef Embedded);

} // namespace cudatidy

#endif
