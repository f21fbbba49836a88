// The edits to one file, and where its text moves through them.

#ifndef CUDA_TIDY_PARSE_CHANGES_H
#define CUDA_TIDY_PARSE_CHANGES_H

#include "report/Finding.h"
#include <optional>

namespace cudatidy {

struct FileChange {
  std::string Path;
  std::string Before;
  /// Sorted, and apart from each other.
  std::vector<Edit> Edits;

  std::string after() const;
};

/// Leads from the edited text back to the original. Text that one edit removes
/// and an earlier one inserts, as a hoist does, counts as moved.
class OffsetMap {
public:
  explicit OffsetMap(const FileChange &Change);

  /// Nothing for text that is new.
  std::optional<unsigned> original(unsigned Offset) const;

  /// Whether the text at an offset of the original is still there.
  bool keeps(unsigned Offset) const;

private:
  struct Piece {
    unsigned Before, After, Length;
  };
  /// The same pieces, sorted by each of their offsets.
  std::vector<Piece> ByBefore, ByAfter;
};

} // namespace cudatidy

#endif
