// The writers behind writeReport(), and what they share.
#ifndef CUDA_TIDY_REPORT_FORMATS_H
#define CUDA_TIDY_REPORT_FORMATS_H

#include "report/Report.h"

namespace cudatidy {

void writeText(const Report &R, llvm::raw_ostream &OS);
void writeLines(const Report &R, llvm::raw_ostream &OS);
void writeHtml(const Report &R, llvm::raw_ostream &OS);
void writeJson(const Report &R, llvm::raw_ostream &OS);
void writeSarif(const Report &R, llvm::raw_ostream &OS);
void writeGitHub(const Report &R, llvm::raw_ostream &OS);
void writeGitLab(const Report &R, llvm::raw_ostream &OS);

/// The check name under which annotations show a Failure.
inline constexpr const char *FailureCheck = "cuda-tidy-not-analysed";

/// File relative to the report's root if it is below that, else as it is.
llvm::StringRef displayPath(const Report &R, llvm::StringRef File);

/// "warning" or "error".
llvm::StringRef severityName(Severity Level);

/// The level of a finding among a format's three, from the highest. What
/// clang-tidy makes an error has the highest.
llvm::StringRef levelOf(const Finding &F, llvm::StringRef Fault,
                        llvm::StringRef Hazard, llvm::StringRef Advice);

/// The warning and a line for each note, for formats that have only one text.
std::string textWithNotes(const Report &R, const Finding &F);

} // namespace cudatidy

#endif
