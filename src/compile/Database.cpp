#include "compile/Database.h"
#include "compile/Files.h"
#include "support/Json.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

/// Splits as a shell does, and expands nothing. LLVM's tokenizer differs: it
/// drops backslashes between quotes.
std::vector<std::string> splitCommand(StringRef Line) {
  std::vector<std::string> Words;
  bool InWord = false;
  char Quote = 0;
  for (size_t I = 0; I < Line.size(); ++I) {
    const char C = Line[I];
    if (!Quote && StringRef(" \t\r\n").contains(C)) {
      InWord = false;
      continue;
    }
    if (!std::exchange(InWord, true))
      Words.emplace_back();
    if (C == '\\' && Quote != '\'' && I + 1 < Line.size() &&
        (!Quote || StringRef("\"\\$`").contains(Line[I + 1])))
      Words.back() += Line[++I];
    else if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? '\0' : C;
    else
      Words.back() += C;
  }
  return Words;
}

Expected<CompileCommand> readEntry(const json::Value &Value, StringRef Folder) {
  const json::Object *Entry = Value.getAsObject();
  if (!Entry)
    return failure("is not an object");
  const auto Directory = Entry->getString("directory");
  const auto File = Entry->getString("file");
  if (!Directory || !File)
    return failure(Twine("has no \"") + (File ? "directory" : "file") + "\"");
  CompileCommand Command;
  Command.Directory = absolutePath(*Directory, Folder);
  Command.Filename = absolutePath(*File, Command.Directory);
  if (const json::Array *Args = Entry->getArray("arguments")) {
    for (const json::Value &Arg : *Args) {
      const auto Text = Arg.getAsString();
      if (!Text)
        return failure("has an argument that is not a string");
      Command.CommandLine.push_back(Text->str());
    }
  } else if (const auto Line = Entry->getString("command")) {
    Command.CommandLine = splitCommand(*Line);
  }
  if (Command.CommandLine.empty())
    return failure(R"(has no "command" or "arguments")");
  return Command;
}

} // namespace

std::optional<std::string> findDatabase(StringRef Folder) {
  const std::string Start = absolutePath(Folder);
  for (StringRef Up = Start; !Up.empty(); Up = path::parent_path(Up)) {
    std::vector<std::string> Places = {Up.str()};
    const std::vector<std::string> Builds = listFolder(Up, "build");
    append_range(Places, Builds);
    append_range(Places, listFolder(Up, "cmake-build-"));
    for (const std::string &Build : Builds) // As CMake's presets have it.
      append_range(Places, listFolder(Build));
    for (const std::string &Place : Places)
      if (std::string Path = joinPath(Place, DatabaseName);
          sys::fs::exists(Path))
        return Path;
  }
  return std::nullopt;
}

Expected<std::vector<CompileCommand>> readDatabase(StringRef Path) {
  const auto Malformed = [&](const Twine &Cause) {
    return failure("'" + Path + "' is not a compilation database: " + Cause +
                   "; have the build system write it again");
  };
  Expected<std::string> Text = readText(Path);
  if (!Text)
    return Text.takeError();
  Expected<json::Value> Document = parseJson(*Text);
  if (!Document)
    return Malformed(toString(Document.takeError()));
  const json::Array *Entries = Document->getAsArray();
  if (!Entries)
    return Malformed("it is not a list");
  const std::string Folder = path::parent_path(realPath(Path)).str();
  std::vector<CompileCommand> Commands;
  for (const json::Value &Entry : *Entries) {
    Expected<CompileCommand> Command = readEntry(Entry, Folder);
    if (!Command)
      return Malformed("entry " + Twine(Commands.size() + 1) + " " +
                       toString(Command.takeError()));
    Commands.push_back(std::move(*Command));
  }
  return Commands;
}

std::string formatDatabase(ArrayRef<CompileCommand> Commands) {
  json::Array Entries;
  for (const CompileCommand &Command : Commands)
    Entries.push_back(json::Object{{"directory", Command.Directory},
                                   {"file", Command.Filename},
                                   {"arguments", Command.CommandLine}});
  return formatv("{0:2}\n", json::Value(std::move(Entries)));
}

} // namespace cudatidy
