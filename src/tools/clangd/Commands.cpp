// Gives clangd the commands that cuda-tidy would use for CUDA files.
#include "compile/Translate.h"
#include "tools/clangd/Hooks.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using clang::tooling::CompilationDatabase;

namespace cudatidy {
namespace {

bool isHeader(StringRef File) {
  return is_contained({".h", ".hh", ".hpp", ".hxx", ".inl", ".inc"},
                      sys::path::extension(File));
}

/// Clang's inference reads a command as its own, which garbles nvcc's options.
/// This one hands on a CUDA entry's command as it is.
class CudaDatabase : public CompilationDatabase {
public:
  explicit CudaDatabase(DatabasePtr Listed) {
    for (CompileCommand &Entry : Listed->getAllCompileCommands())
      if (isCudaCommand(Entry))
        CudaEntries.push_back(std::move(Entry));
    Inferring = stock::inferMissingCommands(std::move(Listed));
  }

  std::vector<CompileCommand>
  getCompileCommands(StringRef File) const override {
    std::vector<CompileCommand> Commands = Inferring->getCompileCommands(File);
    if (Commands.empty() || Commands.front().Heuristic.empty())
      return Commands;
    if (hasCudaExtension(File))
      return {borrowCommand(File, CudaEntries)};
    // A plain header is CUDA when its nearest relative is.
    StringRef Relative = Commands.front().Heuristic;
    if (isHeader(File) && Relative.consume_front("inferred from "))
      for (const CompileCommand &Entry : CudaEntries)
        if (Entry.Filename == Relative) {
          CompileCommand Borrowed = borrowCommand(File, Entry);
          Borrowed.CommandLine.insert(Borrowed.CommandLine.end(), {"-x", "cu"});
          return {Borrowed};
        }
    return Commands;
  }

  std::vector<std::string> getAllFiles() const override {
    return Inferring->getAllFiles();
  }

  std::vector<CompileCommand> getAllCompileCommands() const override {
    return Inferring->getAllCompileCommands();
  }

private:
  std::vector<CompileCommand> CudaEntries;
  DatabasePtr Inferring;
};

/// Whether clangd made the command up, from compile_flags.txt or from nothing.
bool namesNoCompiler(const CompileCommand &Command) {
  return Command.Heuristic == "clangd fallback" ||
         (!Command.CommandLine.empty() &&
          sys::path::filename(Command.CommandLine.front()) == "clang-tool");
}

/// cuda-tidy's default command, with the flags of a made-up one.
CompileCommand withDefaults(const CompileCommand &Command, StringRef File) {
  CompileCommand Result = defaultCommand(File);
  Result.Directory = Command.Directory;
  Result.Heuristic = Command.Heuristic;
  for (const std::string &Flag : drop_begin(Command.CommandLine))
    if (Flag != File && Flag != "-xobjective-c++-header")
      Result.CommandLine.push_back(Flag);
  return Result;
}

} // namespace

DatabasePtr inferMissingCommands(DatabasePtr Database) {
  return std::make_unique<CudaDatabase>(std::move(Database));
}

void mangleCommand(const void *Mangler, CompileCommand &Command,
                   StringRef File) {
  if (hasCudaExtension(File) && namesNoCompiler(Command))
    Command = withDefaults(Command, File);
  if (isCudaCommand(Command)) {
    if (Expected<CompileCommand> Translated = translate(Command)) {
      Command.CommandLine = std::move(Translated->CommandLine);
    } else {
      // An unknown argument is the one way to an error that the editor shows.
      Command.CommandLine = {"clang++",
                             "--cuda-tidy: " + toString(Translated.takeError()),
                             "-xc++", File.str()};
    }
  }
  stock::mangleCommand(Mangler, Command, File);
}

} // namespace cudatidy
