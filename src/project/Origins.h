// Leads from the text that was compiled to the text that the user wrote: the
// literals of a Python file, or the file that a #line directive names.
#ifndef CUDA_TIDY_PROJECT_ORIGINS_H
#define CUDA_TIDY_PROJECT_ORIGINS_H

#include "report/Finding.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include <optional>

namespace cudatidy {

/// How new text is written into a Python literal.
struct Quoting {
  /// The offset of the literal's first character.
  int64_t Literal = 0;
  std::string Quote;
  bool IsRaw = false;
  /// Each is written twice, once for each time that it is listed.
  std::string Doubled;
  /// What dedent() takes from each line.
  std::string Margin;
};

/// The bytes of an embedded source from Offset to the next piece.
struct TextPiece {
  int64_t Offset = 0;
  /// Where they are written.
  std::string File;
  int64_t Start = 0, Length = 0;
  /// Whether they are written byte for byte, and not as an escape or a value.
  bool IsExact = false;
  /// Whether they are C++ that stands for a launch from Python.
  bool IsLauncher = false;
  /// Nothing where no fix can be written.
  std::optional<Quoting> Quoted;
};

/// A source that a Python file hands to a compiler.
struct EmbeddedSource {
  /// That file.
  std::string Owner;
  /// Its suffix, or for a header its name.
  std::string Name;
  std::string Text;
  std::vector<std::string> Flags;
  std::vector<TextPiece> Pieces;
};

/// An embedded source as its builder compiles it.
inline llvm::StringRef beforeLaunchers(llvm::StringRef Text) {
  return Text.rsplit("\n\n#include <cuda_tidy_python.h>").first;
}

class Origins {
public:
  /// By the name that each is compiled under, which is no file on disk.
  llvm::StringMap<EmbeddedSource> Embedded;

  /// The Python file for an embedded source, and any other file itself.
  llvm::StringRef ownerOf(llvm::StringRef File) const;

  Location locate(llvm::StringRef File, unsigned Offset);
  Location inPython(const Location &Where);
  /// The same with its notes, fixes and scenario.
  Finding inPython(Finding Found);
  /// Nothing, if it cannot be written in the literal.
  std::optional<Edit> inPython(const Edit &Change) const;

  /// Also follows #line. Baselines do not, as they are about the linted file.
  Finding asShown(const Finding &Found);

  /// Drops the findings that a Python comment silences, that are about a
  /// launcher's own code, or that another variant of the source has too.
  /// Withholds each fix that Python's literal cannot take.
  void review(std::vector<Finding> &Findings);

  /// Moves them to Python, where variants of a source have each gap once.
  void review(std::vector<Gap> &Gaps);

  /// Call it when files have been changed.
  void forgetTexts() { Texts.clear(); }
  llvm::StringRef text(llvm::StringRef File);

private:
  const TextPiece *pieceAt(llvm::StringRef File, unsigned Offset) const;
  bool isUsedTwice(const Edit &Change) const;
  bool isSilenced(const Finding &Shown);
  void followLineDirective(Message &Said);
  std::string scenarioInPython(const Finding &Found);

  llvm::StringMap<std::string> Texts;
};

} // namespace cudatidy

#endif
