// Tells which files may call or define a function, without parsing them.
#ifndef CUDA_TIDY_PROJECT_TEXTINDEX_H
#define CUDA_TIDY_PROJECT_TEXTINDEX_H

#include "project/Project.h"
#include "project/Words.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace cudatidy {

/// The names of functions, each with the classes or namespaces that declare
/// one. 0 stands for any.
class WantedNames {
public:
  /// Returns whether the name is new.
  bool add(Word Name, Word Scope = 0);
  /// The same, for a name that `##` may put together.
  void add(llvm::StringRef Name, Word Scope);
  bool empty() const { return Scopes.empty(); }

private:
  friend class TextIndex;
  llvm::DenseMap<Word, llvm::SmallVector<Word, 1>> Scopes;
  /// The names that are known by their text, under each of their front parts.
  llvm::DenseMap<Word, llvm::SmallVector<llvm::StringRef, 1>> ByStart;
};

class TextIndex {
public:
  explicit TextIndex(Project &Sources) : Sources(Sources) {}

  const Words &wordsIn(llvm::StringRef File);

  /// Makes addWrappers() look at the headers of these commands too.
  void addHeadersOf(llvm::ArrayRef<CompileCommand> Commands);
  /// Adds the inline functions and macros that call a wanted function.
  void addWrappers(WantedNames &Wanted);

  /// Whether the file names a wanted function, and sees it declared.
  bool mayCall(const CompileCommand &Command, const WantedNames &Wanted);
  /// Whether a function or a macro in the file itself names one.
  bool names(llvm::StringRef File, const WantedNames &Wanted);
  /// Has a command read the headers that mention a wanted function as the
  /// project's, though -isystem names their folder.
  void claimHeaders(CompileCommand &Command, const WantedNames &Wanted);
  bool mayDefine(llvm::StringRef File, const llvm::DenseSet<Word> &Names);

private:
  llvm::SmallVector<Word> wantedIn(llvm::ArrayRef<Word> All,
                                   const WantedNames &Wanted) const;

  Project &Sources;
  /// Those of the Known files, with all definitions of a name as one.
  llvm::DenseMap<Word, Words::Body> Macros;
  llvm::StringMap<Words> Known;
  llvm::StringSet<> Headers;
};

} // namespace cudatidy

#endif
