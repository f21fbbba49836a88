#include "project/Project.h"
#include "compile/Database.h"
#include "compile/Files.h"
#include "project/Sources.h"
#include "project/Torch.h"
#include "report/Report.h"
#include "support/Errors.h"
#include "support/LlvmCompat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

Expected<CompileCommand> translateAny(const CompileCommand &Command,
                                      const TranslateOptions &Options) {
  return (isCudaCommand(Command) ? translate : translateHost)(Command, Options);
}

/// Makes the relative paths of `-Ifolder` and its kin absolute, where they
/// exist from Folder, and not from Preferred if that is given.
std::vector<std::string> withPathsFrom(StringRef Folder,
                                       std::vector<std::string> Args,
                                       StringRef Preferred) {
  bool IsValue = false;
  for (std::string &Arg : Args) {
    StringRef Path = Arg;
    const bool HasPath =
        IsValue ||
        any_of(ArrayRef<StringRef>({"-I", "-isystem", "-iquote", "-idirafter",
                                    "-include", "--include-path"}),
               [&](StringRef Flag) { return Path.consume_front(Flag); });
    Path.consume_front("=");
    IsValue = HasPath && Path.empty();
    if (HasPath && !Path.empty() && fs::exists(absolutePath(Path, Folder)) &&
        (Preferred.empty() || !fs::exists(absolutePath(Path, Preferred))))
      Arg = Arg.substr(0, Arg.size() - Path.size()) +
            absolutePath(Path, absolutePath(Folder));
  }
  return Args;
}

} // namespace

CompileCommand Project::translated(const CompileCommand &Command) const {
  return expectedToOptional(translateAny(Command, Options.Translation))
      .value_or(Command);
}

std::string Project::identityOf(const CompileCommand &Command) const {
  const auto Translated =
      expectedToOptional(translateAny(Command, Options.Translation));
  return realPath(Command.Filename) + '\0' +
         (Translated ? join(ArrayRef(Translated->CommandLine).drop_back(), "\n")
                     : "");
}

Error Project::load(ArrayRef<std::string> Paths) {
  Root = findReportRoot(absolutePath("."));
  if (const std::string First = realPath(Paths.empty() ? "." : Paths.front());
      !isUnder(First, Root))
    Root = findReportRoot(
        fs::is_directory(First) ? First : path::parent_path(First).str());
  if (Options.Flags)
    return Error::success();
  if (!Options.Database.empty()) {
    DatabasePath = absolutePath(Options.Database);
    if (fs::is_directory(DatabasePath))
      DatabasePath = joinPath(DatabasePath, DatabaseName);
    if (const std::string Flags =
            joinPath(path::parent_path(DatabasePath), FlagsFileName);
        (DatabasePath == Flags || !fs::exists(DatabasePath)) &&
        fs::exists(Flags)) {
      FlagsFile = Flags;
      DatabasePath.clear();
      return Error::success();
    }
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

Expected<Unit> Project::unitOf(CompileCommand Command, bool IsQuiet) {
  Unit Made;
  if (Error Failed = Settings.forFolder(path::parent_path(Command.Filename))
                         .moveInto(Made.Settings))
    return Failed;
  const clang::tidy::ClangTidyOptions &Tidy = Made.Settings->Options;
  std::vector<std::string> &Line = Command.CommandLine;
  const std::vector<std::string> Removed = removedArguments(Tidy);
  erase_if(Line,
           [&](const std::string &Arg) { return is_contained(Removed, Arg); });
  // As in clang-tidy, the configuration's go around the command line's.
  const auto OfUser = [&](const std::vector<std::string> &Args) {
    return withPathsFrom(".", Args, Entries.empty() ? "" : Command.Directory);
  };
  const auto OfFile = [&](const std::optional<std::vector<std::string>> &Args) {
    return withPathsFrom(Root, Args.value_or(std::vector<std::string>()),
                         Command.Directory);
  };
  for (const auto &Args :
       {OfUser(Options.ExtraArgsBefore), OfFile(Tidy.ExtraArgsBefore)})
    Line.insert(std::next(Line.begin(),
                          std::min(compilerPosition(Line) + 1, Line.size())),
                Args.begin(), Args.end());
  append_range(Line, OfUser(Options.ExtraArgs));
  append_range(Line, OfFile(Tidy.ExtraArgs));
  if (Sources.Embedded.contains(Command.Filename) ||
      (Entries.empty() && (isCudaCommand(Command) || Others.empty())))
    if (const std::string Said =
            addTorchFlags(Command, Options.Translation, Scanner);
        !Said.empty() && !IsQuiet && isCudaCommand(Command) &&
        SaidOfTorch.insert(Said).second)
      errs() << "cuda-tidy: note: " << printable(Said) << "\n";
  Made.Command = std::move(Command);
  return Made;
}

Expected<Unit> Project::standalone(StringRef File) {
  Expected<CompileCommand> Command = commandFor(File);
  return Command ? unitOf(std::move(*Command)) : Command.takeError();
}

Expected<CompileCommand> Project::commandOf(StringRef File) {
  if (Error Failed = load(File.str()))
    return Failed;
  const auto Listed = EntriesByFile.find(realPath(File));
  Expected<CompileCommand> Command = Listed == EntriesByFile.end()
                                         ? commandFor(File)
                                         : Entries[Listed->second];
  return Command ? configured(std::move(*Command)) : Command.takeError();
}

Expected<CompileCommand> Project::configured(CompileCommand Command) {
  Expected<Unit> Made = unitOf(std::move(Command));
  if (!Made)
    return Made.takeError();
  return std::move(Made->Command);
}

const Reach &Project::reachOf(const CompileCommand &Command) {
  const auto [It, IsNew] = Reaches.try_emplace(Command.Filename + '\0' +
                                               join(Command.CommandLine, "\n"));
  if (IsNew)
    It->second = Scanner.reach(translated(Command));
  return It->second;
}

Error Project::add(const CompileCommand &Command, std::vector<Unit> &Units) {
  if (!sourceFiles()->exists(Command.Filename)) {
    errs() << "cuda-tidy: warning: skipping '" << printable(Command.Filename)
           << "', which no longer exists\n";
    return Error::success();
  }
  Expected<Unit> Made = unitOf(Command);
  if (!Made)
    return Made.takeError();
  if (const std::string Absent =
          absentToolkit(Made->Command, Options.Translation);
      !Absent.empty() && AbsentToolkits.insert(Absent).second)
    errs() << "cuda-tidy: warning: '" << printable(Absent)
           << "' is not on this machine, so another toolkit's headers are "
              "used; choose it with --cuda-path\n";
  if (Added.insert(identityOf(Made->Command)).second)
    Units.push_back(std::move(*Made));
  return Error::success();
}

Error Project::addFile(StringRef File, std::vector<Unit> &Units) {
  // What the build compiles as C++ is linted for its calls of CUDA code.
  if (const std::string Real = realPath(File); EntriesByFile.count(Real) == 0)
    for (const CompileCommand &Command : Others)
      if (path::filename(Command.Filename) == path::filename(Real) &&
          realPath(Command.Filename) == Real)
        if (std::optional<Unit> Made = plainUnit(Command)) {
          Made->IsPlain = Made->Settings->HasOnlyCudaChecks;
          Units.push_back(std::move(*Made));
          return Error::success();
        }
  const auto [First, Last] = EntriesByFile.equal_range(realPath(File));
  if (First == Last) {
    Expected<CompileCommand> Command = commandFor(File);
    return Command ? add(*Command, Units) : Command.takeError();
  }
  for (const auto &[Real, Index] : make_range(First, Last))
    if (Error Failed = add(Entries[Index], Units))
      return Failed;
  return Error::success();
}

Error Project::addFolder(StringRef Folder, std::vector<Unit> &Units) {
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
  for (const std::string &File : make_filter_range(Files, isPython))
    if (fs::is_regular_file(File))
      PythonFiles.push_back(realPath(File));
  if (HasEntries) {
    const auto Unlisted = count_if(Files, [&](const std::string &File) {
      return isSource(File) && EntriesByFile.count(realPath(File)) == 0;
    });
    if (Unlisted != 0)
      errs() << "cuda-tidy: note: " << Unlisted << " of the .cu files in '"
             << printable(Folder)
             << "' are not in the database; name one to lint it\n";
  }
  for (const std::string &File : Files)
    if (!HasEntries && isSource(File) && !isPart(File))
      if (Error Failed = addFile(File, Units))
        return Failed;
  for (const std::string &File : Files)
    if (!HasEntries && isSource(File) && isPart(File))
      if (Error Failed = addHeader(File, Units))
        return Failed;
  return addHeadersOf(Files, HasEntries, Units);
}

/// Adds the headers with kernels that no unit includes. Where the database has
/// the folder's sources, one that none of its files includes is only counted.
Error Project::addHeadersOf(ArrayRef<std::string> Files, bool HasEntries,
                            std::vector<Unit> &Units) {
  StringSet<> Included;
  for (const Unit &Each : Units)
    for (const auto &File : reachOf(Each.Command).Files)
      Included.insert(File.getKey());
  std::vector<std::string> Unused;
  for (const std::string &File : Files) {
    const std::string Real = realPath(File);
    if (Included.contains(Real) || !isCudaHeader(File))
      continue;
    if (HasEntries && none_of(Entries, [&](const CompileCommand &Each) {
          return reachOf(Each).Files.contains(Real);
        }))
      Unused.push_back(File);
    else if (Error Failed = addHeader(File, Units))
      return Failed;
  }
  if (!Unused.empty())
    errs() << "cuda-tidy: note: no file of the database includes "
           << Unused.size() << " of the CUDA headers, such as '"
           << printable(Unused.front()) << "'; name one to lint it\n";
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
    if (Error Failed = discover())
      return Failed;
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
  if (Paths.empty() && Entries.empty() &&
      (Options.Database.empty() || !FlagsFile.empty()))
    if (Error Failed = addFolder(absolutePath("."), Units))
      return Failed;
  if (Paths.empty())
    for (const CompileCommand &Entry : Entries)
      if (Error Failed = add(Entry, Units))
        return Failed;
  for (const std::string &Each : Paths) {
    const std::string Path = absolutePath(Each);
    if (!sourceFiles()->exists(Path))
      return failure("there is no file or folder '" + Each +
                     "'; check its spelling");
    // A .cu file without an entry may be a part of another.
    const bool IsPart =
        EntriesByFile.count(realPath(Path)) == 0 &&
        (isSource(Path) ? !Entries.empty() || (!Options.Flags && isPart(Path))
                        : !path::extension(Path).starts_with(".c") ||
                              hasCudaExtension(Path));
    if (fs::is_directory(Path)) {
      if (Error Failed = addFolder(Path, Units))
        return Failed;
    } else if (isPython(Path)) {
      PythonFiles.push_back(realPath(Path));
    } else if (IsPart) {
      Headers.push_back(Path);
    } else if (Error Failed = addFile(Path, Units)) {
      return Failed;
    }
  }
  for (const std::string &Header : Headers)
    if (Error Failed = addHeader(Header, Units))
      return Failed;
  if (Error Failed = addPython(Units))
    return Failed;
  if (Units.empty() && PythonGaps.empty() && PythonFailures.empty() &&
      (Paths.empty() || !all_of(Paths, isPython)))
    return failure(
        "found no CUDA files" +
        (DatabasePath.empty() ? "" : " with '" + DatabasePath + "'") +
        "; name them, or the build folder with -p" +
        (adviceOnDatabase().empty() ? "" : ". " + adviceOnDatabase()));
  if (!adviceOnDatabase().empty() && !Units.empty())
    errs() << "cuda-tidy: note: '" << printable(DatabasePath)
           << "' has no CUDA entries, so their flags are guessed. "
           << adviceOnDatabase() << "\n";
  sort(Units, [](const Unit &A, const Unit &B) {
    return std::tie(A.Command.Filename, A.Command.CommandLine) <
           std::tie(B.Command.Filename, B.Command.CommandLine);
  });
  return Units;
}

void Project::keepAffected(std::vector<Unit> &Units,
                           ArrayRef<std::string> Files) {
  erase_if(PythonGaps, [&](const Gap &Each) {
    return !is_contained(Files, Each.Where.File);
  });
  erase_if(PythonFailures, [&](const Failure &Each) {
    return !is_contained(Files, Each.File);
  });
  erase_if(Units, [&](const Unit &Each) {
    const Reach &Reached = reachOf(Each.Command);
    const std::string Main = realPath(Each.Command.Filename);
    const auto Embedded = Sources.Embedded.find(Main);
    return none_of(Files, [&](StringRef File) {
      if (Embedded != Sources.Embedded.end() &&
          (Embedded->second.Owner == File ||
           any_of(Embedded->second.Pieces,
                  [&](const TextPiece &Own) { return Own.File == File; })))
        return true;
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
    Known.insert(identityOf(Each.Command));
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
  if (Findings.empty())
    return Units;
  if (Error Failed = discover())
    return Failed;
  for (const CompileCommand &Command : sources()) {
    Expected<Unit> Made = unitOf(Command);
    if (!Made)
      return Made.takeError();
    Made->IsSelected = false;
    if (fs::exists(Command.Filename) &&
        Known.insert(identityOf(Made->Command)).second &&
        any_of(reachOf(Made->Command).Files.keys(), HasSay))
      Units.push_back(std::move(*Made));
  }
  return Units;
}

Expected<std::vector<Unit>> Project::affected(const StringSet<> &Files,
                                              const StringSet<> &Names,
                                              ArrayRef<Unit> Analysed) {
  if (Error Failed = discover())
    return Failed;
  std::vector<Unit> Units = Analysed;
  for (const CompileCommand &Command :
       concat<const CompileCommand>(sources(), Others, DiscoveredOthers))
    if (fs::exists(Command.Filename) &&
        (isCudaCommand(Command) || isHostSource(Command.Filename)))
      if (Error Failed = unitOf(Command).moveInto(Units.emplace_back()))
        return Failed;
  StringMap<bool> Matters;
  const auto IsAffected = [&](StringRef File) {
    const auto [It, IsNew] = Matters.try_emplace(File);
    if (IsNew)
      It->second =
          Files.contains(File) || any_of(Names.keys(), [&](StringRef Name) {
            return mayDeclare(Scanner.text(File), Name);
          });
    return It->second;
  };
  StringSet<> Known;
  erase_if(Units, [&](const Unit &Each) {
    const Reach &Reached = reachOf(Each.Command);
    return (!Reached.HasComputedInclude &&
            none_of(Reached.Files.keys(), IsAffected)) ||
           !Known.insert(identityOf(Each.Command)).second;
  });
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
