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
  } else {
    return failure(R"(has no "command" or "arguments")");
  }
  return Command;
}

/// The texts of a JSON list's items, or nothing if it is malformed. As a tree
/// of values, a large database would take thirty times its size.
std::optional<std::vector<StringRef>> splitList(StringRef Text) {
  Text = Text.trim();
  if (!Text.consume_front("[") || !Text.consume_back("]"))
    return std::nullopt;
  std::vector<StringRef> Items;
  size_t Start = 0;
  forEachJsonByte(Text, [&](size_t I, int Depth) {
    if (Text[I] == ',' && Depth == 0)
      Items.push_back(Text.slice(std::exchange(Start, I + 1), I));
  });
  if (!Text.trim().empty())
    Items.push_back(Text.substr(Start));
  return Items;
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
  // The whole text is parsed only for the line and the cause of an error.
  const auto BadSyntax = [&] {
    Expected<json::Value> Document = parseJson(*Text);
    return Malformed(Document ? "it is not a list"
                              : toString(Document.takeError()));
  };
  const std::optional<std::vector<StringRef>> Entries = splitList(*Text);
  if (!Entries)
    return BadSyntax();
  const std::string Folder = path::parent_path(realPath(Path)).str();
  std::vector<CompileCommand> Commands;
  Commands.reserve(Entries->size());
  for (const auto &[Index, Item] : enumerate(*Entries)) {
    const auto Entry = expectedToOptional(parseJson(Item));
    if (!Entry)
      return BadSyntax();
    Expected<CompileCommand> Command = readEntry(*Entry, Folder);
    if (!Command)
      return Malformed("entry " + Twine(Index + 1) + " " +
                       toString(Command.takeError()));
    // `ninja -t compdb` gives a phony target an empty command.
    if (!Command->CommandLine.empty())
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
