// What the build would do with the files that no database lists.
#include "compile/Database.h"
#include "compile/Files.h"
#include "project/Project.h"
#include "project/Sources.h"
#include "project/Words.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudatidy {

/// Whether a C or C++ file has, or includes, code that only nvcc takes. A
/// header that asks which compiler reads it serves both.
bool Project::needsNvcc(const CompileCommand &Command) {
  const auto HasCuda = [&](StringRef File) {
    const auto [It, IsNew] = WithCuda.try_emplace(File);
    if (const StringRef Text = text(File); IsNew)
      It->second = hasDeviceSyntax(Text) && !Text.contains("__CUDACC__") &&
                   !Text.contains("__NVCC__");
    return It->second;
  };
  if (hasDeviceSyntax(text(Command.Filename)))
    return true;
  // Deeper headers are mostly included under such a test.
  const SearchPath Search(Command);
  return !text(Command.Filename).contains("__CUDACC__") &&
         any_of(Scanner.scan(Command.Filename).Includes, [&](StringRef Name) {
           const std::string Header =
               Name.empty() ? ""
                            : Scanner.resolve(Name, Command.Filename, Search);
           return !Header.empty() && HasCuda(Header);
         });
}

Expected<CompileCommand> Project::commandFor(StringRef File) {
  CompileCommand Command;
  if (Options.Flags) {
    // CMake passes the whole command, as clang-tidy allows.
    std::vector<std::string> Line = *Options.Flags;
    if (Line.empty() || StringRef(Line.front()).starts_with("-") ||
        StringRef(Line.front()).starts_with("@"))
      Line.insert(Line.begin(), "nvcc");
    Command = {absolutePath("."), File, std::move(Line), ""};
    if (!isCudaCommand(Command) && (!isHostSource(File) || needsNvcc(Command)))
      append_range(Command.CommandLine, ArrayRef<std::string>({"-x", "cu"}));
    return Command;
  }
  const std::string Flags =
      FlagsFile.empty() && Entries.empty()
          ? findAbove(sys::path::parent_path(File), FlagsFileName)
          : FlagsFile;
  if (Flags.empty())
    Command = borrowCommand(File, Entries);
  else if (Error Failed = commandFromFlagsFile(File, Flags).moveInto(Command))
    return Failed;
  if (Flags.empty() && Entries.empty())
    append_range(Command.CommandLine, flagsFromSetup(File));
  if (isHostSource(File))
    append_range(Command.CommandLine,
                 ArrayRef<std::string>({"-x", needsNvcc(Command)      ? "cu"
                                              : hasCppExtension(File) ? "c++"
                                                                      : "c"}));
  return Command;
}

bool Project::includesSource(StringRef File) {
  return any_of(Scanner.scan(File).Includes, [](StringRef Name) {
    return isSource(Name) || isHostSource(Name);
  });
}

ArrayRef<std::string> Project::filesOfCheckout() {
  // A folder that is no checkout may be a whole home.
  constexpr size_t MaxFiles = 20000;
  if (!Checkout)
    findFiles(Root, Checkout.emplace(),
              sys::fs::exists(joinPath(Root, ".git")) ? SIZE_MAX : MaxFiles);
  return *Checkout;
}

/// Whether another source includes a .cu file, which the build then does not
/// compile alone. One with a `main` is a program of its own even so.
bool Project::isPart(StringRef File) {
  if (!Parts) {
    Parts.emplace();
    const auto NamesSource = [&](StringRef Each) {
      return hasCudaExtension(Each) && includesSource(Each);
    };
    const bool HasAny =
        Entries.empty() && any_of(filesOfCheckout(), NamesSource);
    for (const std::string &Each :
         HasAny ? filesOfCheckout() : ArrayRef<std::string>()) {
      // Of two files that include each other, the first is the whole.
      const std::string Own = isSource(Each) ? realPath(Each) : "";
      if (Own.empty() || Parts->contains(Own))
        continue;
      if (const auto Whole = expectedToOptional(standalone(Each)))
        for (const StringRef Read : reachOf(Whole->Command).Files.keys())
          if (isSource(Read) && Read != Own &&
              !is_contained(wordsOf(text(Read)).Defined, hashWord("main")))
            Parts->insert(Read);
    }
  }
  return Parts->contains(realPath(File));
}

Error Project::discover() {
  if (!Entries.empty() || std::exchange(HasDiscovered, true))
    return Error::success();
  for (const std::string &File : filesOfCheckout()) {
    if (isSource(File) ? isPart(File) : !hasCppExtension(File))
      continue;
    if (Error Failed = commandFor(File).moveInto(
            (isSource(File) ? Discovered : DiscoveredOthers).emplace_back()))
      return Failed;
  }
  return Error::success();
}

/// Empty unless there is a database without a CUDA entry.
std::string Project::adviceOnDatabase() const {
  return DatabasePath.empty() || !Entries.empty()
             ? ""
             : "CMake's old FindCUDA (cuda_add_library) writes no CUDA "
               "entries; to get them, run a clean build under 'bear -- make', "
               "or "
               "use enable_language(CUDA)";
}

} // namespace cudatidy
