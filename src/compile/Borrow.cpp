// Commands for files that have none.
#include "compile/Files.h"
#include "compile/Translate.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {

CompileCommand borrowCommand(StringRef File, ArrayRef<CompileCommand> Entries) {
  const CompileCommand *Nearest = nullptr;
  int Best = 0;
  for (const CompileCommand &Entry : Entries) {
    const int Score =
        kinship(File, absolutePath(Entry.Filename, Entry.Directory));
    if ((!Nearest || Score > Best) && isCudaCommand(Entry)) {
      Nearest = &Entry;
      Best = Score;
    }
  }
  if (!Nearest)
    return defaultCommand(File);
  CompileCommand Borrowed = *Nearest;
  const std::string Lender =
      absolutePath(Borrowed.Filename, Borrowed.Directory);
  for (std::string &Arg : drop_begin(Borrowed.CommandLine))
    if (absolutePath(Arg, Borrowed.Directory) == Lender)
      Arg = File.str();
  Borrowed.Filename = File.str();
  Borrowed.Heuristic = "inferred from " + Lender;
  return Borrowed;
}

CompileCommand defaultCommand(StringRef File) {
  const StringRef Folder = path::parent_path(File);
  std::vector<std::string> Line = {
      "nvcc",      DefaultStandard,     "-arch=native",
      "-rdc=true", "--extended-lambda", "--expt-relaxed-constexpr"};
  // Where projects keep their headers, from the file up to the checkout's top.
  std::vector<std::string> Includes;
  for (StringRef Up = Folder; path::has_parent_path(Up);
       Up = path::parent_path(Up)) {
    Includes.push_back(Up.str());
    for (const char *Name : {"include", "includes", "inc"})
      if (sys::fs::is_directory(joinPath(Up, Name)))
        Includes.push_back(joinPath(Up, Name));
    if (sys::fs::exists(joinPath(Up, ".git"))) {
      // orderFolders() takes this pair for a guess, which hides no header of
      // the system's.
      for (const std::string &Each : Includes)
        append_range(Line, ArrayRef<std::string>(
                               {"-iquote" + Each, "-idirafter" + Each}));
      break;
    }
  }
  append_range(Line, ArrayRef<std::string>({"-x", "cu", "-c", File.str()}));
  return {Folder, File, std::move(Line), ""};
}

Expected<CompileCommand> commandFromFlagsFile(StringRef File,
                                              StringRef FlagsFile) {
  Expected<std::string> Text = readText(FlagsFile);
  if (!Text)
    return Text.takeError();
  CompileCommand Command = defaultCommand(File);
  Command.Directory = path::parent_path(FlagsFile).str();
  std::vector<std::string> Flags;
  for (const StringRef Line : split(*Text, '\n'))
    if (!Line.trim().empty())
      Flags.push_back(quoteForNvcc(Line.trim()));
  // The file's own architecture takes the place of the default one.
  std::vector<std::string> &Line = Command.CommandLine;
  const auto Own = expectedToOptional(parseNvccOptions(Flags));
  if (Own && !Own->Architectures.empty())
    erase(Line, "-arch=native");
  // Its folders come before the guessed ones, and its -std after ours.
  Line.insert(std::next(find(Line, DefaultStandard)), Flags.begin(),
              Flags.end());
  return Command;
}

} // namespace cudatidy
