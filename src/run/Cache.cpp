#include "run/Cache.h"
#include "compile/Files.h"
#include "compile/Installation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"
#include <link.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace cudatidy {
namespace {

/// llvm::pruneCache removes only files with this prefix.
constexpr StringLiteral EntryPrefix = "llvmcache-";
constexpr StringLiteral ScratchPrefix = "cuda-tidy-scratch";

/// The ELF notes of the program and of Clang's libraries, which hold their
/// build ids.
const std::string &buildIdentity() {
  static const std::string Identity = [] {
    std::string Notes;
    dl_iterate_phdr(
        [](dl_phdr_info *Object, size_t, void *Out) {
          const StringRef Name = sys::path::filename(Object->dlpi_name);
          if (!Name.empty() && !Name.starts_with("libclang") &&
              !Name.starts_with("libLLVM"))
            return 0;
          for (const auto &Segment :
               ArrayRef(Object->dlpi_phdr, Object->dlpi_phnum))
            if (Segment.p_type == PT_NOTE)
              static_cast<std::string *>(Out)->append(
                  // NOLINTNEXTLINE(performance-no-int-to-ptr)
                  reinterpret_cast<const char *>(Object->dlpi_addr +
                                                 Segment.p_vaddr),
                  Segment.p_memsz);
          return 0;
        },
        &Notes);
    return Notes;
  }();
  return Identity;
}

} // namespace

Cache::Cache(StringRef Folder, uint64_t MaxBytes)
    : Folder(Folder.empty() ? "" : absolutePath(Folder)), MaxBytes(MaxBytes) {}

Cache::~Cache() {
  if (Scratch.empty())
    return;
  std::ignore = fs::remove_directories(Scratch);
  if (isPersistent())
    prune();
}

void Cache::prune() const {
  // Remove the scratch folders of killed runs.
  const auto Yesterday =
      std::chrono::system_clock::now() - std::chrono::hours(24);
  for (const std::string &Old : listFolder(Folder, ScratchPrefix))
    if (fs::file_status Status; !fs::status(Old, Status) &&
                                Status.getLastModificationTime() < Yesterday)
      std::ignore = fs::remove_directories(Old);
  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(0);
  Policy.Expiration = std::chrono::hours(30 * 24);
  Policy.MaxSizeBytes = MaxBytes;
  std::ignore = pruneCache(Folder, Policy);
}

std::string Cache::key(ArrayRef<std::string> Parts, StringRef Root) {
  std::string Text = buildIdentity();
  // The variables that Clang's driver reads. Any others show in the translated
  // command.
  for (const char *Name : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"})
    Text += sys::Process::GetEnv(Name).value_or("") + '\0';
  for (const StringRef Part : Parts) {
    const size_t At = Root.empty() ? StringRef::npos : Part.find(Root);
    if (At != StringRef::npos && isUnder(Part.substr(At), Root))
      Text +=
          (Part.take_front(At) + "\1" + Part.substr(At + Root.size())).str();
    else
      Text += Part;
    Text += '\0';
  }
  const XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Text));
  return utohexstr(Hash.high64) + "-" + utohexstr(Hash.low64);
}

std::string Cache::pathOf(StringRef Key) const {
  return joinPath(home(), (EntryPrefix + Key).str());
}

bool Cache::has(StringRef Key) const {
  return isPersistent() && fs::exists(pathOf(Key));
}

std::optional<Result> Cache::load(StringRef Key, StringRef Root) {
  if (!has(Key))
    return std::nullopt;
  const std::optional<std::string> Bytes =
      expectedToOptional(readBytes(pathOf(Key)));
  std::optional<Result> Value =
      Bytes ? deserialize(*Bytes, Root) : std::nullopt;
  // A result with absolute paths belongs to the checkout that holds its files.
  const auto IsHere = [&](const ProjectFile &File) {
    return isUnder(File.Path, Root);
  };
  if (Value && !Root.empty() && !Value->ProjectFiles.empty() &&
      none_of(Value->ProjectFiles, IsHere))
    return std::nullopt;
  if (!Value || !Checker.areUnchanged(Value->Inputs) ||
      !Checker.areInPlace(Value->ProjectFiles))
    return std::nullopt;
  return Value;
}

void Cache::store(StringRef Key, const Result &Value, StringRef Root) {
  if (!isPersistent() || scratch().empty())
    return;
  // Two workers may store one entry at once.
  const std::string Draft =
      pathOf(Key) + "." + itostr(sys::Process::getProcessId());
  std::error_code Failed;
  raw_fd_ostream OS(Draft, Failed);
  if (Failed)
    return;
  // A result that quotes the root keeps its absolute paths, and is a miss in
  // any other checkout.
  OS << serialize(Value, quotes(Value, Root) ? "" : Root);
  OS.close();
  // On a full disk the run goes on without the entry.
  if (OS.has_error() || fs::rename(Draft, pathOf(Key)))
    std::ignore = fs::remove(Draft);
  OS.clear_error();
}

std::string Cache::scratch() {
  if (!Scratch.empty())
    return Scratch;
  SmallString<128> Made;
  if (isPersistent() &&
      (fs::create_directories(Folder) ||
       fs::createUniqueDirectory(joinPath(Folder, ScratchPrefix), Made))) {
    errs() << "cuda-tidy: warning: cannot write to the cache in '" << Folder
           << "'; name another folder with --cache-dir\n";
    Folder.clear();
  }
  if (isPersistent() || !fs::createUniqueDirectory(ScratchPrefix, Made))
    Scratch = std::string(Made);
  return Scratch;
}

bool Cache::adopt(StringRef Precompiled, Result &Value) const {
  const std::optional<uint64_t> Hash = hashFile(Precompiled);
  if (!Hash)
    return false;
  Value.Precompiled = pathOf(utohexstr(*Hash) + ".pch");
  Value.Inputs.push_back({Value.Precompiled, Input::Read, *Hash});
  return !fs::rename(Precompiled, Value.Precompiled);
}

std::string defaultCacheFolder() {
  SmallString<128> Folder;
  return sys::path::cache_directory(Folder) ? joinPath(Folder, "cuda-tidy")
                                            : "";
}

} // namespace cudatidy
