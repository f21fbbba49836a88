#include "run/StoredProgram.h"
#include "compile/Files.h"
#include "parse/Inputs.h"
#include "run/Cache.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/Path.h"
#include <mutex>

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

/// A program's list is keyed by the folder that holds all its files. Unlike
/// other keys, this one is the same for the command and the editor.
std::string keyOfFolder(StringRef Folder) {
  return "program-" + utohexstr(hashBytes((CUDA_TIDY_VERSION + Folder).str()));
}

/// An entry of the cache, which is read again when it has been replaced.
struct Entry {
  sys::fs::UniqueID Id = {};
  sys::TimePoint<> Written;
  std::shared_ptr<const Result> Value;
};

std::shared_ptr<const Result> read(const std::string &File, StringRef Root) {
  static std::mutex Guard;
  static StringMap<Entry> Entries;
  sys::fs::file_status Status;
  if (sys::fs::status(File, Status))
    return nullptr;
  const std::lock_guard Lock(Guard);
  Entry &Known = Entries[File + Root.str()];
  if (Known.Id == Status.getUniqueID() &&
      Known.Written == Status.getLastModificationTime())
    return Known.Value;
  Known = {Status.getUniqueID(), Status.getLastModificationTime(), nullptr};
  if (std::optional<Result> Value =
          deserialize(expectedToOptional(readBytes(File)).value_or(""), Root)) {
    auto Kept = std::make_shared<Result>();
    Kept->ProjectFiles = std::move(Value->ProjectFiles);
    Kept->Exports = std::move(Value->Exports);
    Kept->Program = std::move(Value->Program);
    Known.Value = std::move(Kept);
  }
  return Known.Value;
}

} // namespace

void storeProgram(const LinkedPasses &Joined, const RunOptions &Options) {
  Result List;
  for (const auto [Pass, Each] : zip(Joined.Members, Joined.Whole->modules()))
    if (!Each.FirstPass)
      List.Program.push_back({Each.Place, Pass->Key, Pass->Root});
  if (List.Program.size() < 2 || Options.CacheFolder.empty())
    return;
  StringRef Folder = List.Program.front().Place.File;
  for (const StoredModule &Each : List.Program)
    while (path::has_parent_path(Folder) && !isUnder(Each.Place.File, Folder))
      Folder = path::parent_path(Folder);
  Cache Store(Options.CacheFolder, Options.CacheBytes);
  const std::string Key = keyOfFolder(Folder);
  if (expectedToOptional(readBytes(Store.pathOf(Key))) != serialize(List))
    Store.store(Key, List);
}

LinkSetup storedProgramOf(StringRef File, StringRef CacheFolder) {
  const Cache Store(CacheFolder, 0);
  const std::string Real = realPath(File);
  for (StringRef Folder = Real; Store.isPersistent() && !Folder.empty();
       Folder = path::parent_path(Folder)) {
    const auto List = read(Store.pathOf(keyOfFolder(Folder)), "");
    if (!List)
      continue;
    std::vector<Module> Modules;
    std::vector<std::shared_ptr<const Result>> Results;
    std::optional<unsigned> Own;
    for (const StoredModule &Each : List->Program)
      if (const auto Stored = read(Store.pathOf(Each.Key), Each.Root)) {
        if (!Own && Each.Place.File == Real)
          Own = Modules.size();
        Modules.push_back({{Stored, &Stored->Exports}, Each.Place});
        Results.push_back(Stored);
      }
    if (!Own)
      continue;
    LinkSetup Setup{false, std::make_shared<Graph>(std::move(Modules)), *Own};
    // The editor's text of the file itself may not be on the disk yet.
    Setup.IsCurrent = [Results = std::move(Results), Own](unsigned In) {
      return In != Own &&
             all_of(Results[In]->ProjectFiles, [](const ProjectFile &Read) {
               return hashFile(Read.Path) == Read.Hash;
             });
    };
    return Setup;
  }
  return {};
}

std::string packProgram(const LinkSetup &Links) {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  encodeULEB128(Links.Own, OS);
  for (const Module &Each : Links.Whole->modules()) {
    Result Own;
    Own.Exports = *Each.Of;
    Own.Program.push_back({Each.Place, "", ""});
    const std::string Text = serialize(Own);
    encodeULEB128(Each.FirstPass ? *Each.FirstPass + 1 : 0, OS);
    encodeULEB128(Text.size(), OS);
    OS << Text;
  }
  return Bytes;
}

void unpackProgram(StringRef Bytes, LinkSetup &Into) {
  const DataExtractor Data(Bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  uint64_t At = 0;
  Into.Own = Data.getULEB128(&At);
  std::vector<Module> Modules;
  while (Data.isValidOffset(At)) {
    const unsigned FirstPass = Data.getULEB128(&At);
    const uint64_t Size = Data.getULEB128(&At);
    std::optional<Result> Own = deserialize(Data.getBytes(&At, Size));
    if (!Own)
      report_fatal_error("the summaries for a worker are damaged");
    Modules.push_back(
        {std::make_shared<Summary>(std::move(Own->Exports)),
         Own->Program.front().Place,
         FirstPass ? std::optional(FirstPass - 1) : std::nullopt});
  }
  Into.Whole = std::make_shared<Graph>(std::move(Modules));
  Into.Summarises = false;
}

} // namespace cudatidy
