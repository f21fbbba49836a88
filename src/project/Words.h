// Which names a file may define and call, from its text alone. It takes a
// thousandth of the time of a parse.
#ifndef CUDA_TIDY_PROJECT_WORDS_H
#define CUDA_TIDY_PROJECT_WORDS_H

#include "llvm/ADT/StringExtras.h"
#include <cstdint>
#include <vector>

namespace cudatidy {

inline bool isInWord(char C) { return llvm::isAlnum(C) || C == '_'; }

/// A hash of an identifier.
using Word = uint32_t;
Word hashWord(llvm::StringRef Identifier);

/// Comments and strings do not count. Both sides of an #if do.
struct Words {
  /// A function or a macro.
  struct Body {
    /// One of them is its name.
    std::vector<Word> Names;
    std::vector<Word> Inside;
    bool IsMacro = false;
    /// Whether it is a macro with a `##`.
    bool Pastes = false;
  };

  std::vector<Body> Bodies;
  /// Those outside all bodies, and the functions that a body may declare,
  /// sorted. Whatever the file declares is there.
  std::vector<Word> Outer;
  /// The names of the bodies, and the arguments of macros outside them.
  std::vector<Word> Defined;
};

Words wordsOf(llvm::StringRef Text);

/// The text without its comments and literals.
std::string codeOf(llvm::StringRef Text);

} // namespace cudatidy

#endif
