// What a worker hands back, and the cache keeps.
#ifndef CUDA_TIDY_PARSE_RESULT_H
#define CUDA_TIDY_PARSE_RESULT_H

#include "compile/Repairs.h"
#include "link/Summary.h"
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
  /// The absolute path by which the parser reached it.
  std::string Spelling;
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

/// Something that a survey found at a place.
struct Mark {
  std::string File;
  /// In the text as it was before any edit.
  unsigned Offset = 0;
  std::string Text;
  uint64_t Value = 0;

  auto key() const { return std::tie(File, Offset, Text, Value); }
  bool operator<(const Mark &Other) const { return key() < Other.key(); }
};

/// A declaration of a function that a survey was asked about.
struct Signature {
  /// At the parenthesis that opens its parameters, with its plain name, and a
  /// hash of what the linker knows it by.
  Mark At;
  /// The offset of the closing parenthesis.
  unsigned End = 0;
  uint64_t Type = 0;
  /// A bit for each parameter that is restrict, which the type does not show.
  uint64_t Restricts = 0;
  bool IsDefinition = false;
  bool IsExternal = false;
};

/// What the proof of a fix compares before and after it. Each list is sorted.
struct Survey {
  std::vector<Mark> Errors;
  /// Each with its check, if the inquiry asks for them. One in the text that a
  /// fix adds has the offset 0.
  std::vector<Mark> Findings;
  /// Each use of a name, with a hash of the declaration that it means.
  std::vector<Mark> Bindings;
  /// Where the text may spell a function's signature, and the AST does not.
  std::vector<Mark> Strays;
  std::vector<Signature> Signatures;
  /// The definitions that one program can have only once, such as main.
  std::vector<uint64_t> Strong;
};

/// Where the cache has the result of a file.
struct StoredModule {
  BuildPlace Place;
  std::string Key, Root;
};

/// What one of several precompiled headers does with a name.
struct NameInHeader {
  /// A hash of an identifier, or of `<vector>` for an #include of that.
  uint32_t Name = 0;
  /// The header's index.
  unsigned Header = 0;
  /// Whether it defines or undefines that macro, and does not just mention it.
  bool Changes = false;

  bool operator<(const NameInHeader &Other) const { return Name < Other.Name; }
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
  /// What would cure those errors that nvcc does not give.
  std::vector<Repair> Repairs;
  /// Of precompiled headers: the repairs that they have had.
  std::vector<Repair> Repaired;
  /// Whether the first error is a clash with a system header, as when a source
  /// for NVRTC defines int64_t.
  bool MayBeForNvrtc = false;
  /// Whether the first error is a header that was not found.
  bool LacksHeader = false;
  /// Whether a test of the architecture drops code that the host's pass may
  /// compile, and that uses CUDA.
  bool DropsHostWork = false;
  std::vector<Gap> Gaps;
  std::vector<KernelRow> Kernels;
  /// Whether the prover was left out, as the run shows no kernel's verdicts.
  bool LacksProofs = false;
  /// The functions that the options state facts about, which this file defines
  /// and which it does not.
  std::vector<std::string> Assumed, Absent;
  Survey Seen;
  Summary Exports;
  /// Of the entry that lists a program for the editor.
  std::vector<StoredModule> Program;
  /// Of an entry of the VerdictStore.
  std::string Verdicts;
  /// For --dump-trace and --explain-costs.
  std::string Dump;
  /// Of precompiled headers: their names, sorted. A name is listed for the
  /// first header that mentions it, and for each that changes it.
  std::vector<NameInHeader> Names;
  /// Of portable ones: the headers that they and their base have looked for
  /// along the search path, sorted. Each has its opening `<`, or `"` if it has
  /// quotes or was not found.
  std::vector<std::string> Includes;
  bool IsPortable = false;
  /// Of headers that could not be precompiled: the index of the one to blame.
  unsigned BrokenHeader = 0;
  /// Of the entry that lists what was precompiled on top of one layer: the
  /// headers of each, a line for each header.
  std::vector<std::string> Layers;
  /// The size of the headers that were parsed, not being precompiled.
  uint64_t HeaderBytes = 0;
  /// The precompiled header that was written, if any.
  std::string Precompiled;

  /// Whether the repair is in one of the ProjectFiles.
  bool reads(const Repair &Made) const;
  /// Of precompiled headers: whether they lack one of these that is in them.
  bool lacksAnyOf(llvm::ArrayRef<Repair> Wanted) const;
  /// Its entries of Names.
  llvm::ArrayRef<NameInHeader> usesOf(llvm::StringRef Name) const;
};

uint64_t hashBytes(llvm::StringRef Bytes);

/// As in NameInHeader.
inline uint32_t hashName(llvm::StringRef Name) { return hashBytes(Name); }

/// Paths below Root are stored relative to it, so that they can be read back
/// under another.
std::string serialize(const Result &Value, llvm::StringRef Root = "");

/// Whether a text of the result, unlike a path, would be wrong under another
/// root: the name of a lambda, say, or of a missing header.
bool quotes(const Result &Value, llvm::StringRef Root);

/// Nothing, if the bytes are damaged.
std::optional<Result> deserialize(llvm::StringRef Bytes,
                                  llvm::StringRef Root = "");

} // namespace cudatidy

#endif
