// What makes a finding the same one in another commit or another checkout.
#ifndef CUDA_TIDY_REPORT_IDENTITY_H
#define CUDA_TIDY_REPORT_IDENTITY_H

#include "report/Finding.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace cudatidy {

/// Holds no line number and no wording of ours, so it outlasts edits elsewhere
/// in the file and new releases. Every member is valid UTF-8.
struct Identity {
  std::string File;
  std::string Check;
  std::string Function;
  /// The line of the warning, as normalizeCode() gives it.
  std::string Code;

  bool operator<(const Identity &Other) const {
    return std::tie(File, Check, Function, Code) <
           std::tie(Other.File, Other.Check, Other.Function, Other.Code);
  }
};

/// The path in the result is relative to Folder, unless that is empty.
Identity identify(const Finding &F, llvm::StringRef Folder);

/// A line without its comment, and with single spaces between words only.
std::string normalizeCode(llvm::StringRef Line);

/// A different string for each finding: a hash of its identity, and its rank
/// among those that share it.
std::vector<std::string> fingerprints(llvm::ArrayRef<Finding> Findings,
                                      llvm::StringRef Folder);

/// 32 hexadecimal digits that depend on the parts and on where they split.
std::string hashParts(llvm::ArrayRef<llvm::StringRef> Parts);

/// Text with U+FFFD for the bytes that are not UTF-8.
std::string toUtf8(llvm::StringRef Text);

} // namespace cudatidy

#endif
