#include "parse/Changes.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudatidy {

std::string FileChange::after() const {
  std::string Text;
  size_t Copied = 0;
  for (const Edit &Each : Edits) {
    Text.append(Before, Copied, Each.Offset - Copied).append(Each.Text);
    Copied = Each.Offset + Each.Length;
  }
  return Text.append(Before, Copied);
}

OffsetMap::OffsetMap(const FileChange &Change) {
  struct Insertion {
    /// What no removed text has been found in yet, and its new offset.
    StringRef Rest;
    unsigned After;
  };
  std::vector<Insertion> Inserted;
  const auto FindMoved = [&](StringRef Part) {
    const auto Into = find_if(reverse(Inserted), [&](const Insertion &Each) {
      return Each.Rest.contains(Part);
    });
    if (Part.empty() || Into == Inserted.rend())
      return;
    const auto At = static_cast<unsigned>(Into->Rest.find(Part));
    const auto Length = static_cast<unsigned>(Part.size());
    ByBefore.push_back(
        {static_cast<unsigned>(Part.data() - Change.Before.data()),
         Into->After + At, Length});
    *Into = {Into->Rest.drop_front(At + Length), Into->After + At + Length};
  };
  unsigned Before = 0;
  unsigned After = 0;
  for (const Edit &Each : Change.Edits) {
    ByBefore.push_back({Before, After, Each.Offset - Before});
    After += Each.Offset - Before;
    // Moved statements are indented anew, so each is looked for alone.
    const StringRef Removed =
        StringRef(Change.Before).substr(Each.Offset, Each.Length);
    SmallVector<StringRef> Parts;
    if (Removed.contains(';'))
      SplitString(Removed, Parts, ";\n");
    for (const StringRef Part : Parts)
      FindMoved(Part.trim());
    if (StringRef(Each.Text).contains(';'))
      Inserted.push_back({Each.Text, After});
    Before = Each.Offset + Each.Length;
    After += Each.Text.size();
  }
  // The end of the file is a place too.
  ByBefore.push_back(
      {Before, After,
       static_cast<unsigned>(Change.Before.size() - Before + 1)});
  erase_if(ByBefore, [](const Piece &Each) { return Each.Length == 0; });
  ByAfter = ByBefore;
  sort(ByAfter,
       [](const Piece &A, const Piece &B) { return A.After < B.After; });
}

std::optional<unsigned> OffsetMap::original(unsigned Offset) const {
  const auto Found = partition_point(ByAfter, [&](const Piece &Each) {
    return Each.After + Each.Length <= Offset;
  });
  if (Found == ByAfter.end() || Offset < Found->After)
    return std::nullopt;
  return Found->Before + (Offset - Found->After);
}

bool OffsetMap::keeps(unsigned Offset) const {
  const auto Found = partition_point(ByBefore, [&](const Piece &Each) {
    return Each.Before + Each.Length <= Offset;
  });
  return Found != ByBefore.end() && Found->Before <= Offset;
}

} // namespace cudatidy
