// Adds the cost of an access, and a kernel's contract, to the editor's hover.
#ifndef CUDA_TIDY_TOOLS_CLANGD_HOVERS_H
#define CUDA_TIDY_TOOLS_CLANGD_HOVERS_H

#include "llvm/Support/JSON.h"

#include <mutex>

namespace cudatidy {

/// How many units a text has in one of the protocol's position encodings.
int64_t lengthIn(llvm::StringRef Encoding, llvm::StringRef Text);

/// Keeps what the checks know of a file for as long as its AST. The costs and
/// the proofs are left until a hover asks for them.
void keepUnitsForHovers();

/// Any thread may call it.
class Hovers {
public:
  /// Learns how columns count, if this is clangd's reply to `initialize`.
  void noticeEncoding(const llvm::json::Object &Reply);
  std::string encoding();

  /// For the hover that this thread has just found: the text of the innermost
  /// access at its position, or empty.
  std::string takeTextAt(const llvm::json::Object &Position);

private:
  std::mutex Lock;
  std::string Encoding = "utf-16";
};

/// Appends a paragraph to clangd's answer, which may be null.
void addToHover(llvm::json::Value &Hover, llvm::StringRef Text);

} // namespace cudatidy

#endif
