// A finding, detached from the AST and the source manager that it came from.
#ifndef CUDA_TIDY_REPORT_FINDING_H
#define CUDA_TIDY_REPORT_FINDING_H

#include "ir/Verdict.h"

#include <string>
#include <tuple>
#include <vector>

namespace cudatidy {

struct Location {
  /// Absolute, with symbolic links resolved. Empty for the command line.
  std::string File;
  /// In bytes from the start of the file.
  unsigned Offset = 0;
  /// Both start at 1, and the column counts bytes.
  unsigned Line = 0;
  unsigned Column = 0;
  /// The bytes of that line, without its end. They need not be UTF-8.
  std::string LineText;
};

/// Replaces Length bytes at Offset.
struct Edit {
  std::string File;
  unsigned Offset = 0;
  unsigned Length = 0;
  std::string Text;

  auto key() const { return std::tie(File, Offset, Length, Text); }
  bool operator==(const Edit &Other) const { return key() == Other.key(); }
  bool operator<(const Edit &Other) const { return key() < Other.key(); }
};

/// Bytes to underline, in the file of the message.
struct Span {
  unsigned Offset = 0;
  unsigned Length = 0;
};

/// A declaration or definition of a function that a fix edits.
struct EditedFunction {
  /// Without its scope.
  std::string Name;
  std::string File;
  /// The offsets of its first and last tokens.
  unsigned Begin = 0;
  unsigned End = 0;
  bool InParameters = false;
};

/// A warning or one of its notes.
struct Message {
  Location Where;
  std::string Text;
  std::vector<Span> Ranges;
  /// Sorted edits that are applied together or not at all.
  std::vector<Edit> Fix;
  std::vector<EditedFunction> Edited = {};
  /// Why the fix that the check offered was taken away, or empty.
  std::string Withheld = {};
  /// Of a note: the qualified name of the enclosing function, or empty.
  std::string Function = {};
};

enum class Severity { Warning, Error };

struct Finding {
  /// Such as "cuda-group-copy". A parse error is "clang-diagnostic-error".
  std::string Check;
  /// Error for a parse error, and for a check named in WarningsAsErrors.
  Severity Level = Severity::Warning;
  /// Its fix keeps behaviour. A fix on a note needs judgement.
  Message Warning;
  std::vector<Message> Notes;
  /// The qualified name of the enclosing function, or empty.
  std::string Function;
  /// The functions whose callers give sizes to a launch that it rests on.
  std::vector<std::string> Launchers = {};
  /// Empty unless a run shows it: that run as a JSON object, the statements
  /// that set it up on a GPU, and the file that they follow.
  std::string Scenario = {}, Setup = {}, Unit = {};

  /// The order of output. Findings with equal keys are the same finding,
  /// whatever condition each file has for it.
  auto key() const {
    return std::tuple(llvm::StringRef(Warning.Where.File), Warning.Where.Offset,
                      llvm::StringRef(Check),
                      llvm::StringRef(Warning.Text).split(" (unless ").first);
  }
};

/// A function or a file that was analysed only in part.
struct Gap {
  Location Where;
  /// Empty for a file.
  std::string Function;
  std::string Reason;
  /// Whether an instance of it in another file closes the gap.
  bool LacksInstance = false;

  auto key() const { return std::tie(Where.File, Where.Offset, Reason); }
};

/// A kernel as it is written, with the worst verdicts of its instances.
struct KernelRow {
  struct Answer {
    Verdict Is = Verdict::Proved;
    /// Whether a check that is on rests on it.
    bool IsAsked = false;
    /// The conditions, and why it is undecided.
    std::vector<std::string> Reasons = {};
  };

  Location Where;
  std::string Name;
  /// One for each Question.
  std::array<Answer, AllQuestions.size()> Answers = {};
  std::vector<Location> Launches = {};
  bool HasInstance = false;
  /// What it needs from its launches, and what it touches.
  std::string Contract = {};

  /// The worst of those that are asked.
  Verdict verdict() const {
    Verdict Worst = Verdict::Proved;
    for (const Answer &Each : Answers)
      Worst = Each.IsAsked ? std::max(Worst, Each.Is) : Worst;
    return Worst;
  }

  /// The bounds include the alignment.
  Verdict verdict(Question Asked) const {
    const auto Of = [&](Question Each) {
      return Answers[static_cast<unsigned>(Each)].Is;
    };
    return Asked == Question::Bounds
               ? std::max(Of(Asked), Of(Question::Alignment))
               : Of(Asked);
  }
};

/// The check name of a parse error.
inline constexpr const char *ParseErrorCheck = "clang-diagnostic-error";

} // namespace cudatidy

#endif
