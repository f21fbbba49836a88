// Finds the headers of a file that may be read ahead of it, and so be shared
// with other files.
#ifndef CUDA_TIDY_PROJECT_SHARING_H
#define CUDA_TIDY_PROJECT_SHARING_H

#include "project/Directives.h"
#include "project/Includes.h"

namespace cudatidy {

struct SharableHeader {
  /// `<name>` for a library's header, and `"/path"` for the project's.
  std::string Name;
  /// Whether only earlier headers of the list, and macros, come before it. The
  /// project's headers are listed only then.
  bool IsLeading = false;
  /// Whether it may be read before those earlier headers, as a library's may.
  bool MayJump = false;
  /// How many of the Macros come before its end.
  size_t MacrosBefore = 0;
};

/// A directive of the project that tests or changes a macro.
struct MacroDirective {
  llvm::StringRef Name;
  bool Changes = false;
  /// The index of the listed header that it is part of, if any.
  std::optional<unsigned> Header;
};

struct Sharable {
  /// In the order in which they end, so each comes after those that it
  /// includes. No #if that may fail is around any of them.
  std::vector<SharableHeader> Headers;
  std::vector<MacroDirective> Macros;
  /// Macros that are taken to be undefined, each with the first header that
  /// leads only if it is. The headers before that one will show it.
  std::vector<std::pair<llvm::StringRef, size_t>> Guesses;

  /// Leaves the libraries that come before all of the project's code, and lets
  /// none of them jump.
  void keepLeadingLibraries();
};

/// Its commands are translated ones. Its results point into it.
class SharingScanner {
public:
  /// The project's headers end before one that may include a file to Avoid.
  Sharable headersOf(const CompileCommand &Command,
                     llvm::ArrayRef<std::string> Avoid = {});

private:
  struct Walk;
  void enter(llvm::StringRef File, bool IsAtTopLevel, Walk &State);
  void include(const Directive &Line, llvm::StringRef Includer,
               bool IsAtTopLevel, Walk &State);
  void include(llvm::StringRef Name, llvm::StringRef Includer,
               bool IsAtTopLevel, Walk &State);
  const Directives &directivesOf(llvm::StringRef File, const Walk &State);

  IncludeScanner Files;
  /// By the macros of the command line, and by file.
  llvm::StringMap<llvm::StringMap<Directives>> Known;
};

} // namespace cudatidy

#endif
