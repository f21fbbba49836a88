// Gives clangd the commands that cuda-tidy would use for CUDA files.
#include "compile/Translate.h"
#include "project/Project.h"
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

/// The command that cuda-tidy would use. It also finds a database where clangd
/// does not look, and knows PyTorch.
Expected<CompileCommand> ownCommand(const CompileCommand &MadeUp,
                                    StringRef File) {
  Configs Settings({});
  Expected<CompileCommand> Result = Project({}, Settings).commandOf(File);
  // Those of compile_flags.txt are there already; the rest are the editor's
  // fallback flags.
  if (Result && MadeUp.Heuristic == "clangd fallback")
    for (const std::string &Flag : drop_begin(MadeUp.CommandLine))
      if (Flag != File && Flag != "-xobjective-c++-header")
        Result->CommandLine.push_back(Flag);
  return Result;
}

/// With the ExtraArgs of .clang-tidy, of which clangd takes only the warnings.
Expected<CompileCommand> configured(const CompileCommand &Listed,
                                    StringRef File) {
  Configs Settings({});
  CompileCommand Command = Listed;
  Command.Filename = File.str();
  return Project({}, Settings).configured(std::move(Command));
}

} // namespace

DatabasePtr inferMissingCommands(DatabasePtr Database) {
  return std::make_unique<CudaDatabase>(std::move(Database));
}

void mangleCommand(const void *Mangler, CompileCommand &Command,
                   StringRef File) {
  const bool IsMadeUp = hasCudaExtension(File) && namesNoCompiler(Command);
  if (IsMadeUp || isCudaCommand(Command)) {
    Expected<CompileCommand> Translated =
        IsMadeUp ? ownCommand(Command, File) : configured(Command, File);
    if (Translated)
      Translated = translate(*Translated);
    if (Translated) {
      Command.Directory = std::move(Translated->Directory);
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
