// What a worker hands back, and the cache keeps.
#ifndef CUDA_TIDY_PARSE_RESULT_H
#define CUDA_TIDY_PARSE_RESULT_H

#include "report/Finding.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <optional>

namespace cudatidy {

/// Something that the parser asked the file system, and the answer.
struct Input {
  enum Answer : uint8_t { Missing, Exists, Read };
  std::string Path;
  Answer Kind = Missing;
  /// Of the contents, when they were read.
  uint64_t Hash = 0;
};

/// A source or header that is no system header.
struct ProjectFile {
  /// With links resolved.
  std::string Path;
  uint64_t Hash = 0;
  /// Whether it may read differently in another pass.
  bool NamesArchitecture = false;
};

/// A declaration of a function that other files can declare too.
struct Declaration {
  /// A hash of its name and type.
  uint64_t Function = 0;
  /// An index into ProjectFiles.
  unsigned File = 0;
  /// The offsets of the parentheses around its parameters.
  unsigned Begin = 0;
  unsigned End = 0;
  bool IsDefinition = false;
};

/// The outcome of one pass over one file, or of precompiling headers.
struct Result {
  std::vector<Input> Inputs;
  std::vector<ProjectFile> ProjectFiles;
  std::vector<Declaration> Declarations;
  /// With the first few parse errors.
  std::vector<Finding> Findings;
  /// Why the file was not analysed in full, or empty.
  std::string ParseError;
  unsigned ExhaustedBudgets = 0;
  /// The size of the headers that were parsed, not being precompiled.
  uint64_t HeaderBytes = 0;
  /// The precompiled header that was written, if any.
  std::string Precompiled;
};

uint64_t hashBytes(llvm::StringRef Bytes);

/// Paths below Root are stored relative to it, so that they can be read back
/// under another.
std::string serialize(const Result &Value, llvm::StringRef Root = "");

/// Nothing, if the bytes are damaged.
std::optional<Result> deserialize(llvm::StringRef Bytes,
                                  llvm::StringRef Root = "");

} // namespace cudatidy

#endif
