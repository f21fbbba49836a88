// What the names and the text of files tell without a parse.

#ifndef CUDA_TIDY_PROJECT_SOURCES_H
#define CUDA_TIDY_PROJECT_SOURCES_H

#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <string>
#include <vector>

namespace cudatidy {

/// Adds the files below Folder. It leaves out hidden folders, build trees,
/// installed packages and links to folders. With Limit files, it
/// enters no further folder.
void findFiles(llvm::StringRef Folder, std::vector<std::string> &Files,
               size_t Limit = SIZE_MAX);

/// Whether the name ends in .cu.
bool isSource(llvm::StringRef File);

/// Whether Text defines or launches a kernel, or reads a thread's position.
bool hasDeviceSyntax(llvm::StringRef Text);

/// Whether it is a .cuh file, or a header of any other name that defines a
/// kernel.
bool isCudaHeader(llvm::StringRef File);

/// Whether Text may declare a function Name, itself or through a macro, or has
/// its mangled name, as in `_Z4scanPf`.
bool mayDeclare(llvm::StringRef Text, llvm::StringRef Name);

} // namespace cudatidy

#endif
