#include "apply/Literals.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cudatidy {

std::vector<FileChange> changesOnDisk(const FixPlan &Plan, Origins &Sources) {
  std::map<std::string, FileChange> ByFile;
  for (const FileChange &Change : Plan.changes()) {
    const std::string File = Sources.ownerOf(Change.Path).str();
    FileChange &Own = ByFile[File];
    Own.Path = File;
    Own.Before = File == Change.Path ? Change.Before : Sources.text(File).str();
    for (const Edit &Each : Change.Edits)
      Own.Edits.push_back(Sources.inPython(Each).value_or(Each));
    sort(Own.Edits);
  }
  const auto All = make_second_range(ByFile);
  return {All.begin(), All.end()};
}

Error proveLiterals(FixPlan &Plan, Project &Sources, FixOptions Options) {
  Origins &From = Sources.origins();
  StringMap<std::string> Changed;
  for (const FileChange &Each : Plan.changes())
    Changed[Each.Path] = Each.after();
  for (const FileChange &Each : changesOnDisk(Plan, From)) {
    if (!isPython(Each.Path))
      continue;
    Expected<bool> IsSame = Sources.embeds(Each.Path, Each.after(), Changed);
    if (!IsSame)
      return IsSame.takeError();
    const bool IsReadOnly = Options.WillWrite && !isWritable(Each.Path);
    if (IsReadOnly)
      Plan.Refused.push_back(
          {Each.Path, "'" + Each.Path + "' is read-only; make it writable"});
    erase_if(Plan.Fixes, [&](const ChosenFix &Fix) {
      const bool IsOwn = any_of(Fix.Said->Fix, [&](const Edit &Change) {
        return From.ownerOf(Change.File) == Each.Path;
      });
      if (IsOwn && !*IsSame)
        Fix.withhold(
            "Python would not make the fixed source of the edited literal");
      return IsOwn && (IsReadOnly || !*IsSame);
    });
  }
  return Error::success();
}

} // namespace cudatidy
