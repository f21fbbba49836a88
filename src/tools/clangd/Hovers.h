// Adds the cost of an access, and a kernel's contract, to the editor's hover.
#ifndef CUDA_TIDY_TOOLS_CLANGD_HOVERS_H
#define CUDA_TIDY_TOOLS_CLANGD_HOVERS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

#include <mutex>

namespace cudatidy {

/// An access or a kernel's name, on the line where it begins.
struct HoverText {
  int64_t Line;
  /// That line up to its begin and its end. ToEnd is empty if it goes on.
  std::string ToBegin, ToEnd;
  std::string Text;
};

/// How many units a text has in one of the protocol's position encodings.
int64_t lengthIn(llvm::StringRef Encoding, llvm::StringRef Text);

/// Call it on the thread that is about to check a file.
void collectHovers();

/// Those of the open files. Any thread may call it.
class Hovers {
public:
  /// Learns how columns count, if this is clangd's reply to `initialize`.
  void noticeEncoding(const llvm::json::Object &Reply);
  std::string encoding();

  /// Takes the texts of the file that this thread checked last.
  void publish(llvm::StringRef Uri);

  /// Of the innermost access at a position; empty if there is none.
  std::string textAt(llvm::StringRef Uri, const llvm::json::Object &Position);

private:
  std::mutex Lock;
  std::string Encoding = "utf-16";
  llvm::StringMap<std::vector<HoverText>> Published;
};

/// Appends a paragraph to clangd's answer, which may be null.
void addToHover(llvm::json::Value &Hover, llvm::StringRef Text);

} // namespace cudatidy

#endif
