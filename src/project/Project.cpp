#include "project/Project.h"
#include "compile/Database.h"
#include "compile/Files.h"
#include "report/Report.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

bool isSource(StringRef File) { return File.ends_with_insensitive(".cu"); }

/// Leaves out hidden folders, build trees, installed packages and links.
void findFiles(StringRef Folder, std::vector<std::string> &Files) {
  for (std::string &Each : listFolder(Folder)) {
    const StringRef Name = path::filename(Each);
    if (Name.starts_with("."))
      continue;
    if (fs::get_file_type(Each, /*Follow=*/false) !=
        fs::file_type::directory_file) {
      if (hasCudaExtension(Name))
        Files.push_back(std::move(Each));
    } else if (Name != "site-packages" && Name != "node_modules" &&
               !fs::exists(joinPath(Each, "CMakeCache.txt"))) {
      findFiles(Each, Files);
    }
  }
}

/// What tells two commands apart, which their output files do not.
std::string identityOf(const CompileCommand &Command,
                       const TranslateOptions &Options) {
  const auto Translated = expectedToOptional(translate(Command, Options));
  return realPath(Command.Filename) + '\0' +
         (Translated ? join(ArrayRef(Translated->CommandLine).drop_back(), "\n")
                     : "");
}

/// Whether Text has Name before a parenthesis, as a declaration does.
bool mayDeclare(StringRef Text, StringRef Name) {
  for (size_t At = Text.find(Name); At != StringRef::npos;
       At = Text.find(Name, At + 1))
    if (At != 0 && !isAlnum(Text[At - 1]) && Text[At - 1] != '_' &&
        Text.substr(At + Name.size()).ltrim().starts_with("("))
      return true;
  return false;
}

} // namespace

Error Project::load(ArrayRef<std::string> Paths) {
  if (Options.Flags)
    return Error::success();
  if (!Options.Database.empty()) {
    DatabasePath = absolutePath(Options.Database);
    if (fs::is_directory(DatabasePath))
      DatabasePath = joinPath(DatabasePath, DatabaseName);
    if (!fs::exists(DatabasePath))
      return failure(
          "there is no '" + DatabasePath +
          "'; have CMake write it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, or "
          "run the build under bear");
  } else {
    std::optional<std::string> Found;
    if (!Paths.empty())
      Found = findDatabase(Paths.front());
    DatabasePath = Found ? *Found : findDatabase(".").value_or("");
  }
  if (DatabasePath.empty())
    return Error::success();
  Expected<std::vector<CompileCommand>> All = readDatabase(DatabasePath);
  if (!All)
    return All.takeError();
  for (CompileCommand &Entry : *All) {
    if (!isCudaCommand(Entry)) {
      Others.push_back(std::move(Entry));
      continue;
    }
    EntriesByFile.emplace(realPath(Entry.Filename), Entries.size());
    Entries.push_back(std::move(Entry));
  }
  return Error::success();
}

CompileCommand Project::commandFor(StringRef File) const {
  if (!Options.Flags)
    return borrowCommand(File, Entries);
  std::vector<std::string> Line = {"nvcc"};
  append_range(Line, *Options.Flags);
  return {absolutePath("."), File, std::move(Line), ""};
}

ArrayRef<CompileCommand> Project::sources() {
  if (!Entries.empty())
    return Entries;
  if (!Discovered) {
    std::vector<std::string> Files;
    findFiles(findReportRoot(absolutePath(".")), Files);
    Discovered.emplace();
    for (const std::string &File : make_filter_range(Files, isSource))
      Discovered->push_back(commandFor(File));
  }
  return *Discovered;
}

Expected<Unit> Project::unitOf(CompileCommand Command) {
  Unit Made;
  if (Error Failed = Settings.forFolder(path::parent_path(Command.Filename))
                         .moveInto(Made.Settings))
    return Failed;
  // nvcc reads its options in any order.
  for (const auto &Args : {Made.Settings->Options.ExtraArgsBefore,
                           Made.Settings->Options.ExtraArgs,
                           {Options.ExtraArgs}})
    if (Args)
      append_range(Command.CommandLine, *Args);
  Made.Command = std::move(Command);
  return Made;
}

Expected<Unit> Project::standalone(StringRef File) {
  return unitOf(commandFor(File));
}

const Reach &Project::reachOf(const CompileCommand &Command) {
  const auto [It, IsNew] = Reaches.try_emplace(Command.Filename + '\0' +
                                               join(Command.CommandLine, "\n"));
  if (IsNew)
    It->second = Scanner.reach(
        expectedToOptional(translate(Command, Options.Translation))
            .value_or(Command));
  return It->second;
}

Error Project::add(const CompileCommand &Command, std::vector<Unit> &Units) {
  if (!fs::exists(Command.Filename)) {
    errs() << "cuda-tidy: warning: skipping '" << Command.Filename
           << "', which no longer exists\n";
    return Error::success();
  }
  Expected<Unit> Made = unitOf(Command);
  if (!Made)
    return Made.takeError();
  if (Added.insert(identityOf(Made->Command, Options.Translation)).second)
    Units.push_back(std::move(*Made));
  return Error::success();
}

Error Project::addFile(StringRef File, std::vector<Unit> &Units) {
  const auto [First, Last] = EntriesByFile.equal_range(realPath(File));
  if (First == Last)
    return add(commandFor(File), Units);
  for (const auto &[Real, Index] : make_range(First, Last))
    if (Error Failed = add(Entries[Index], Units))
      return Failed;
  return Error::success();
}

Error Project::addFolder(StringRef Folder, std::vector<Unit> &Units) {
  const size_t Before = Units.size();
  const std::string RealFolder = realPath(Folder);
  bool HasEntries = false;
  for (const auto &[File, Index] : EntriesByFile) {
    if (!isUnder(File, RealFolder))
      continue;
    HasEntries = true;
    if (Error Failed = add(Entries[Index], Units))
      return Failed;
  }
  std::vector<std::string> Files;
  findFiles(Folder, Files);
  if (HasEntries) {
    const auto Unlisted = count_if(Files, [&](const std::string &File) {
      return isSource(File) && EntriesByFile.count(realPath(File)) == 0;
    });
    if (Unlisted != 0)
      errs() << "cuda-tidy: note: " << Unlisted << " of the .cu files in '"
             << Folder << "' are not in the database; name one to lint it\n";
    return Error::success();
  }
  for (const std::string &File : make_filter_range(Files, isSource))
    if (Error Failed = addFile(File, Units))
      return Failed;
  StringSet<> Included;
  for (const Unit &Each : drop_begin(Units, Before))
    for (const auto &File : reachOf(Each.Command).Files)
      Included.insert(File.getKey());
  for (const std::string &File : Files)
    if (!isSource(File) && !Included.contains(realPath(File)))
      if (Error Failed = addHeader(File, Units))
        return Failed;
  return Error::success();
}

Error Project::addHeader(StringRef Header, std::vector<Unit> &Units) {
  const std::string Real = realPath(Header);
  const auto Includes = [&](const CompileCommand &Command) {
    return reachOf(Command).Files.contains(Real) &&
           realPath(Command.Filename) != Real;
  };
  auto Known =
      find_if(Units, [&](const Unit &Each) { return Includes(Each.Command); });
  if (Known == Units.end()) {
    std::multimap<int, const CompileCommand *, std::greater<>> Nearest;
    for (const CompileCommand &Each : sources())
      Nearest.emplace(kinship(Header, Each.Filename), &Each);
    const auto Includer = find_if(
        Nearest, [&](const auto &Each) { return Includes(*Each.second); });
    if (Includer == Nearest.end())
      return addFile(Header, Units);
    Expected<Unit> Made = unitOf(*Includer->second);
    if (!Made)
      return Made.takeError();
    Made->IsSelected = false;
    Known = Units.insert(Units.end(), std::move(*Made));
  }
  Known->Headers.push_back(Real);
  return Error::success();
}

Expected<std::vector<Unit>> Project::select(ArrayRef<std::string> Paths) {
  if (Error Failed = load(Paths))
    return Failed;
  std::vector<Unit> Units;
  std::vector<std::string> Headers;
  if (Paths.empty() && Entries.empty() && Options.Database.empty())
    if (Error Failed = addFolder(absolutePath("."), Units))
      return Failed;
  if (Paths.empty())
    for (const CompileCommand &Entry : Entries)
      if (Error Failed = add(Entry, Units))
        return Failed;
  for (const std::string &Each : Paths) {
    const std::string Path = absolutePath(Each);
    if (!fs::exists(Path))
      return failure("there is no file or folder '" + Each +
                     "'; check its spelling");
    // A .cu file without an entry may be a part of another.
    const bool IsPart =
        EntriesByFile.count(realPath(Path)) == 0 &&
        (isSource(Path) ? !Entries.empty()
                        : !path::extension(Path).starts_with(".c") ||
                              hasCudaExtension(Path));
    if (fs::is_directory(Path)) {
      if (Error Failed = addFolder(Path, Units))
        return Failed;
    } else if (IsPart) {
      Headers.push_back(Path);
    } else if (Error Failed = addFile(Path, Units)) {
      return Failed;
    }
  }
  for (const std::string &Header : Headers)
    if (Error Failed = addHeader(Header, Units))
      return Failed;
  if (Units.empty())
    return failure(
        "found no CUDA files" +
        (DatabasePath.empty() ? "" : " with '" + DatabasePath + "'") +
        "; name them, or the build folder with -p");
  sort(Units, [](const Unit &A, const Unit &B) {
    return std::tie(A.Command.Filename, A.Command.CommandLine) <
           std::tie(B.Command.Filename, B.Command.CommandLine);
  });
  return Units;
}

void Project::keepAffected(std::vector<Unit> &Units,
                           ArrayRef<std::string> Files) {
  erase_if(Units, [&](const Unit &Each) {
    const Reach &Reached = reachOf(Each.Command);
    const std::string Main = realPath(Each.Command.Filename);
    return none_of(Files, [&](StringRef File) {
      const StringRef Name = path::filename(File);
      if (Name == ".clang-tidy")
        return isUnder(Main, path::parent_path(File));
      return Reached.Files.contains(File) ||
             Reached.Unresolved.contains(Name) ||
             (Reached.HasComputedInclude && !isSource(File));
    });
  });
}

Expected<std::vector<Unit>> Project::witnesses(ArrayRef<Finding> Findings,
                                               ArrayRef<Unit> Analysed) {
  StringSet<> Files;
  StringSet<> Functions;
  for (const Finding &Each : Findings) {
    Files.insert(Each.Warning.Where.File);
    const StringRef Name = Each.Function;
    if (!Name.empty())
      Functions.insert(Name.substr(Name.rfind(':') + 1));
  }
  StringSet<> Known;
  for (const Unit &Each : Analysed)
    Known.insert(identityOf(Each.Command, Options.Translation));
  StringMap<bool> Matters;
  const auto HasSay = [&](StringRef File) {
    const auto [It, IsNew] = Matters.try_emplace(File);
    if (IsNew)
      It->second =
          Files.contains(File) || any_of(Functions.keys(), [&](StringRef Name) {
            return mayDeclare(Scanner.text(File), Name);
          });
    return It->second;
  };
  std::vector<Unit> Units;
  for (const CompileCommand &Command :
       Findings.empty() ? ArrayRef<CompileCommand>() : sources()) {
    Expected<Unit> Made = unitOf(Command);
    if (!Made)
      return Made.takeError();
    Made->IsSelected = false;
    if (fs::exists(Command.Filename) &&
        Known.insert(identityOf(Made->Command, Options.Translation)).second &&
        any_of(reachOf(Made->Command).Files.keys(), HasSay))
      Units.push_back(std::move(*Made));
  }
  return Units;
}

void keepShard(std::vector<Unit> &Units, unsigned Index, unsigned Count) {
  // Neighbours cost about the same, so they go to different shards.
  std::vector<Unit> Kept;
  for (size_t I = Index - 1; I < Units.size(); I += Count)
    Kept.push_back(std::move(Units[I]));
  Units = std::move(Kept);
}

} // namespace cudatidy
