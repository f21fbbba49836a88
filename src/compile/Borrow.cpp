// Commands for files that have none.
#include "compile/Files.h"
#include "compile/Translate.h"
#include "llvm/ADT/STLExtras.h"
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
      "nvcc",      "-std=c++17",        "-arch=native",
      "-rdc=true", "--extended-lambda", "--expt-relaxed-constexpr"};
  // Where projects keep their headers, from the file up to the checkout's top.
  std::vector<std::string> Includes;
  for (StringRef Up = Folder; path::has_parent_path(Up);
       Up = path::parent_path(Up)) {
    Includes.push_back(Up.str());
    if (sys::fs::is_directory(joinPath(Up, "include")))
      Includes.push_back(joinPath(Up, "include"));
    if (sys::fs::exists(joinPath(Up, ".git"))) {
      for (const std::string &Each : Includes)
        append_range(Line, ArrayRef<std::string>({"-I", '"' + Each + '"'}));
      break;
    }
  }
  append_range(Line, ArrayRef<std::string>({"-x", "cu", "-c", File.str()}));
  return {Folder, File, std::move(Line), ""};
}

} // namespace cudatidy
