// The files that a run has not selected, and where each stands in the build.
#include "compile/Files.h"
#include "project/Project.h"
#include "project/Sources.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudatidy {
namespace {

/// CMake puts the objects of a target below CMakeFiles/NAME.dir.
std::string targetOf(const CompileCommand &Command) {
  const auto Flag = find(Command.CommandLine, "-o");
  const StringRef Output = std::distance(Flag, Command.CommandLine.end()) > 1
                               ? StringRef(Flag[1])
                               : "";
  const size_t End = Output.find(".dir/");
  return End == StringRef::npos
             ? ""
             : absolutePath(Output.take_front(End), Command.Directory);
}

} // namespace

Error Project::listRest(ArrayRef<std::string> Paths, ArrayRef<Unit> Known,
                        std::vector<Unit> &Cuda,
                        std::vector<CompileCommand> &Plain) {
  // A source in a Python file is a whole program.
  if (!Known.empty() && all_of(Known, [&](const Unit &Each) {
        return Sources.Embedded.contains(Each.Command.Filename);
      }))
    return Error::success();
  std::vector<CompileCommand> Guessed;
  if (Entries.empty()) {
    std::vector<std::string> Files;
    if (!Options.Flags)
      Files = filesOfCheckout();
    else if (Paths.empty())
      findFiles(absolutePath("."), Files);
    for (const std::string &Path :
         Options.Flags ? Paths : ArrayRef<std::string>())
      findFiles(absolutePath(Path), Files);
    for (const std::string &File : Files)
      if (isSource(File) ? !isPart(File)
                         : hasCppExtension(File) && Others.empty())
        if (Error Failed = commandFor(File).moveInto(Guessed.emplace_back()))
          return Failed;
  }
  StringSet<> Files, Identities;
  for (const Unit &Each : Known)
    Files.insert(realPath(Each.Command.Filename));
  AddedPlain.clear();
  for (const CompileCommand &Command :
       concat<const CompileCommand>(Entries, Others, Guessed)) {
    const std::string File = realPath(Command.Filename);
    if (isSource(File) || EntriesByFile.count(File) != 0) {
      // A run takes all commands of a file, unless it is a part of a run.
      if ((Files.contains(File) && EntriesByFile.count(File) < 2) ||
          !isCudaCommand(Command))
        continue;
      if (Identities.empty())
        for (const Unit &Each : Known)
          if (EntriesByFile.count(realPath(Each.Command.Filename)) > 1)
            Identities.insert(identityOf(Each.Command));
      auto Made = expectedToOptional(unitOf(Command, /*IsQuiet=*/true));
      if (Made && (EntriesByFile.count(File) < 2 ||
                   Identities.insert(identityOf(Made->Command)).second)) {
        Made->IsSelected = false;
        Cuda.push_back(std::move(*Made));
      }
    } else if (isHostSource(File) && !Files.contains(File)) {
      Plain.push_back(Command);
    }
  }
  return Error::success();
}

std::optional<Unit> Project::plainUnit(const CompileCommand &Command) {
  auto Made = expectedToOptional(unitOf(Command, /*IsQuiet=*/true));
  if (!Made || !AddedPlain.insert(identityOf(Made->Command)).second)
    return std::nullopt;
  Made->IsPlain = true;
  return Made;
}

BuildPlace Project::placeOf(const CompileCommand &Command) {
  if (!Targets) {
    Targets.emplace();
    for (const CompileCommand &Entry :
         concat<const CompileCommand>(Entries, Others))
      if (std::string Target = targetOf(Entry); !Target.empty())
        (*Targets)[Entry.Filename].push_back(std::move(Target));
  }
  BuildPlace Place{
      realPath(Command.Filename), Targets->lookup(Command.Filename), {}};
  // The two parts of a load_inline are one program.
  if (Sources.Embedded.contains(Command.Filename))
    Place.Targets = {StringRef(Command.Filename).rsplit('.').first.str()};
  copy_if(Command.CommandLine, std::back_inserter(Place.Defines),
          [](StringRef Flag) { return Flag.starts_with("-D"); });
  return Place;
}

std::vector<IncludeScanner::Header>
Project::headersOf(const CompileCommand &Command, bool OnlyNew) {
  // Translating thousands of commands would take longer than the search.
  const bool HasOptionsFile = any_of(Command.CommandLine, [](StringRef Flag) {
    return Flag.starts_with("@") || Flag.starts_with("--options-file");
  });
  return Scanner.headersOf(HasOptionsFile || !OnlyNew ? translated(Command)
                                                      : Command,
                           Root, OnlyNew);
}

} // namespace cudatidy
