// Paths, and text files as people have them.
#ifndef CUDA_TIDY_COMPILE_FILES_H
#define CUDA_TIDY_COMPILE_FILES_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/VirtualFileSystem.h"
#include <string>
#include <vector>

namespace cudatidy {

std::string joinPath(llvm::StringRef Folder, llvm::StringRef Relative);

/// Path made absolute against Base, which by default is the current folder.
/// It keeps its links, unless it has a ".." that they would give a meaning.
std::string absolutePath(llvm::StringRef Path, llvm::StringRef Base = "");

/// The absolute path with links resolved, as far as the file exists.
std::string realPath(llvm::StringRef Path, llvm::StringRef Base = "");

/// A file: URI, or for a relative path a relative reference.
std::string uriOf(llvm::StringRef Path);

/// The path in a file: URI.
std::string pathInUri(llvm::StringRef Uri);

/// Whether Path is Folder or lies below it.
bool isUnder(llvm::StringRef Path, llvm::StringRef Folder);

/// How much alike two paths are; more is nearer.
int kinship(llvm::StringRef A, llvm::StringRef B);

/// The sorted paths in Folder whose names start with Prefix.
std::vector<std::string> listFolder(llvm::StringRef Folder,
                                    llvm::StringRef Prefix = "");

/// From now on, this process and its workers read Text at Path.
void substituteFile(llvm::StringRef Path, llvm::StringRef Text);

/// The real file system, with the files that were substituted.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> sourceFiles();

/// All the bytes of a regular file.
llvm::Expected<std::string> readBytes(llvm::StringRef Path);

/// The same without a byte-order mark. UTF-16 and binary files are errors.
llvm::Expected<std::string> readText(llvm::StringRef Path);

/// Replaces a file whole or not at all, and keeps its mode and the links to it.
/// A device or a pipe is written to, and "-" is the standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Text);

/// The nearest file of this name in Folder or above that is not empty, or "".
std::string findAbove(llvm::StringRef Folder, llvm::StringRef Name);

} // namespace cudatidy

#endif
