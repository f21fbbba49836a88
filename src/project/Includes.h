// Follows #include lines through the project without running the preprocessor.
#ifndef CUDA_TIDY_PROJECT_INCLUDES_H
#define CUDA_TIDY_PROJECT_INCLUDES_H

#include "compile/Translate.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace cudatidy {

/// The files that a command may read, on either side of any #if.
struct Reach {
  /// With links resolved, the main file too.
  llvm::StringSet<> Files;
  /// The last part of each name that was not found in the project.
  llvm::StringSet<> Unresolved;
  /// Whether there is an `#include MACRO`, which can name anything.
  bool HasComputedInclude = false;
  bool IncludesTorch = false;
};

/// The include folders of a translated command.
struct SearchPath {
  explicit SearchPath(const CompileCommand &Command);

  std::vector<std::string> Quoted;
  std::vector<std::string> Angled;
  std::vector<std::string> Forced;
  std::vector<std::string> System;
  std::vector<std::string> After;
  /// The guessed folders of the project, which come after the system's.
  std::vector<std::string> Last;
  /// Those that the compiler searches by itself, if there are any Last ones.
  std::vector<std::string> Standard;
};

/// Whether an #include with this name is one of PyTorch's headers.
bool isOfTorch(llvm::StringRef Name);

/// Its commands are translated ones. It reads each file once.
class IncludeScanner {
public:
  Reach reach(const CompileCommand &Command);

  /// A header with links resolved. If it lies in a system folder, Name is how
  /// an #include spells it.
  struct Header {
    std::string Path, Name;
  };
  /// The headers that a command may read, also through the system folders that
  /// lie below Root. With OnlyNew, it leaves out those of earlier such calls.
  std::vector<Header> headersOf(const CompileCommand &Command,
                                llvm::StringRef Root, bool OnlyNew);

  /// Empty if it cannot be read.
  llvm::StringRef text(llvm::StringRef File) { return scan(File).Text; }

  struct Scan {
    std::string Text;
    std::string RealPath;
    /// Each with its opening `<` or `"`, or empty for a macro.
    std::vector<std::string> Includes;
  };
  const Scan &scan(llvm::StringRef File);

  /// The project's file that one of Scan::Includes names, or nothing.
  std::string resolve(llvm::StringRef Include, llvm::StringRef Includer,
                      const SearchPath &Search);

private:
  const std::string &fileIn(llvm::StringRef Folder, llvm::StringRef Name);

  llvm::StringMap<Scan> Scans;
  /// For each search path, the headers that headersOf() has been through.
  llvm::StringMap<llvm::StringSet<>> Visited;
  /// From a place to look to the file that is there, or to nothing.
  llvm::StringMap<std::string> Found;
};

} // namespace cudatidy

#endif
