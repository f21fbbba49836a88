#include "project/Includes.h"
#include "compile/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

StringRef takeWord(StringRef &Text) {
  Text = Text.ltrim(" \t");
  const StringRef Word =
      Text.take_while([](char C) { return isAlnum(C) || C == '_'; });
  Text = Text.drop_front(Word.size());
  return Word;
}

/// Removes `#Name` from the start of Text, if it is there.
bool takeDirective(StringRef &Text, StringRef Name) {
  StringRef Rest = Text;
  if (!Rest.consume_front("#") || takeWord(Rest) != Name)
    return false;
  Text = Rest.ltrim(" \t");
  return true;
}

/// Removes a header's name, and returns it with its opening mark.
StringRef takeHeaderName(StringRef &Text) {
  if (!Text.starts_with("<") && !Text.starts_with("\""))
    return "";
  const StringRef Name = Text.take_front(Text.find_first_of(">\"\n", 1));
  Text = Text.substr(Name.size() + 1);
  return Name;
}

} // namespace

bool isOfTorch(StringRef Name) {
  return is_contained({"torch", "ATen", "c10"}, Name.split('/').first) &&
         Name.contains('/');
}

SearchPath::SearchPath(const CompileCommand &Command) {
  for (ArrayRef<std::string> Args = Command.CommandLine; Args.size() > 1;
       Args = Args.drop_front()) {
    StringRef Arg = Args.front();
    const auto Take = [&](StringRef Flag, std::vector<std::string> &Paths) {
      if (Arg.consume_front(Flag))
        Paths.push_back(
            absolutePath(Arg.empty() ? Args[1] : Arg, Command.Directory));
    };
    Take("-iquote", Quoted);
    Take("-include", Forced);
    Take("-I", Angled);
    Take("-isystem", System);
    Take("-idirafter", After);
  }
  // A folder that is named twice is searched as Dialect.cpp describes.
  for (const std::string &Folder : After)
    if (is_contained(Quoted, Folder))
      Last.push_back(Folder);
  append_range(Quoted, Angled);
}

const IncludeScanner::Scan &IncludeScanner::scan(StringRef File) {
  const auto [It, IsNew] = Scans.try_emplace(File);
  Scan &Made = It->second;
  if (!IsNew)
    return Made;
  Made.Text = expectedToOptional(readText(File)).value_or("");
  Made.RealPath = realPath(File);
  // Unlike directivesIn(), this must miss nothing: not in a block for Windows,
  // and not in a file that is too broken for Clang's scanner.
  StringRef Text = Made.Text;
  while (!(Text = Text.substr(Text.find('#'))).empty()) {
    if (takeDirective(Text, "include"))
      Made.Includes.push_back(takeHeaderName(Text).str());
    else
      Text = Text.drop_front();
  }
  return Made;
}

std::string IncludeScanner::resolve(StringRef Include, StringRef Includer,
                                    const SearchPath &Search) {
  const StringRef Name = Include.drop_front();
  const auto In = [&](StringRef Folder) -> const std::string & {
    const auto [It, IsNew] = Found.try_emplace(
        path::is_absolute(Name) ? Name.str() : joinPath(Folder, Name));
    if (IsNew && sys::fs::is_regular_file(It->first()))
      It->second = absolutePath(It->first());
    return It->second;
  };
  const bool IsQuoted = Include.front() == '"';
  if (IsQuoted && !In(path::parent_path(Includer)).empty())
    return In(path::parent_path(Includer));
  for (const std::string &Folder : IsQuoted ? Search.Quoted : Search.Angled)
    if (!In(Folder).empty())
      return is_contained(Search.System, Folder) ? "" : In(Folder);
  return "";
}

Reach IncludeScanner::reach(const CompileCommand &Command) {
  const SearchPath Search(Command);
  Reach Reached;
  StringSet<> Seen;
  std::vector<std::string> Pending = Search.Forced;
  Pending.push_back(Command.Filename);
  while (!Pending.empty()) {
    const std::string File = std::move(Pending.back());
    Pending.pop_back();
    if (!Seen.insert(File).second ||
        !Reached.Files.insert(scan(File).RealPath).second)
      continue;
    for (const std::string &Include : scan(File).Includes) {
      if (Include.empty())
        Reached.HasComputedInclude = true;
      else if (std::string Header = resolve(Include, File, Search);
               !Header.empty())
        Pending.push_back(std::move(Header));
      else {
        const StringRef Name = StringRef(Include).drop_front();
        Reached.IncludesTorch |= isOfTorch(Name);
        Reached.Unresolved.insert(path::filename(Name));
        for (const std::string &Folder : Search.Last)
          if (sys::fs::is_regular_file(joinPath(Folder, Name)))
            Pending.push_back(joinPath(Folder, Name));
      }
    }
  }
  return Reached;
}

std::vector<std::string>
IncludeScanner::newHeadersOf(const CompileCommand &Command) {
  const SearchPath Search(Command);
  StringSet<> &Seen = Visited[join(Search.Quoted, "\n")];
  std::vector<std::string> Headers, Pending = Search.Forced;
  Pending.push_back(Command.Filename);
  while (!Pending.empty()) {
    const std::string File = std::move(Pending.back());
    Pending.pop_back();
    if (File.empty() || !Seen.insert(File).second)
      continue;
    if (File != Command.Filename)
      Headers.push_back(scan(File).RealPath);
    for (const std::string &Include : scan(File).Includes)
      if (!Include.empty())
        Pending.push_back(resolve(Include, File, Search));
  }
  return Headers;
}

} // namespace cudatidy
