#include "project/Includes.h"
#include "compile/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {

static bool isRegular(StringRef File) {
  const auto Status = sourceFiles()->status(File);
  return Status && Status->isRegularFile();
}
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
  std::vector<std::string> Compilers;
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
    Take("--gcc-install-dir=", Compilers);
  }
  // A folder that is named twice is searched as orderFolders() describes.
  copy_if(After, std::back_inserter(Last),
          [&](StringRef Folder) { return is_contained(Quoted, Folder); });
  erase_if(Quoted,
           [&](StringRef Folder) { return is_contained(Last, Folder); });
  erase_if(After, [&](StringRef Folder) { return is_contained(Last, Folder); });
  if (!Last.empty()) {
    copy_if(Angled, std::back_inserter(Quoted),
            [&](StringRef Folder) { return !is_contained(System, Folder); });
    append_range(Quoted, Last);
    Standard = {"/usr/local/include", "/usr/include"};
    for (const StringRef Gcc : Compilers) // .../lib/gcc/TARGET/VERSION
      append_range(Standard,
                   ArrayRef<std::string>(
                       {joinPath(Gcc, "../../../../include/c++/") +
                            path::filename(Gcc).str(),
                        joinPath("/usr/include",
                                 path::filename(path::parent_path(Gcc)))}));
  }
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

const std::string &IncludeScanner::fileIn(StringRef Folder, StringRef Name) {
  const auto [It, IsNew] = Found.try_emplace(
      path::is_absolute(Name) ? Name.str() : joinPath(Folder, Name));
  if (IsNew && isRegular(It->first()))
    It->second = absolutePath(It->first());
  return It->second;
}

std::string IncludeScanner::resolve(StringRef Include, StringRef Includer,
                                    const SearchPath &Search) {
  const StringRef Name = Include.drop_front();
  const auto Has = [&](StringRef Folder) {
    return !fileIn(Folder, Name).empty();
  };
  const bool IsQuoted = Include.front() == '"';
  if (IsQuoted && Has(path::parent_path(Includer)))
    return fileIn(path::parent_path(Includer), Name);
  for (const std::string &Folder : IsQuoted ? Search.Quoted : Search.Angled)
    if (Has(Folder))
      return is_contained(Search.System, Folder) ? "" : fileIn(Folder, Name);
  const auto Guessed = find_if(Search.Last, Has);
  return Guessed == Search.Last.end() ||
                 any_of(concat<const std::string>(
                            Search.System, Search.Standard, Search.After),
                        Has)
             ? ""
             : fileIn(*Guessed, Name);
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
      }
    }
  }
  return Reached;
}

std::vector<IncludeScanner::Header>
IncludeScanner::headersOf(const CompileCommand &Command, StringRef Root,
                          bool OnlyNew) {
  const SearchPath Search(Command);
  std::vector<std::string> Own;
  copy_if(Search.System, std::back_inserter(Own), [&](StringRef Folder) {
    return isUnder(realPath(Folder), Root) && !Folder.contains("-packages/");
  });
  StringSet<> Fresh;
  StringSet<> &Seen =
      OnlyNew ? Visited[join(Search.Quoted, "\n") + join(Own, "\n")] : Fresh;
  std::vector<Header> Headers, Pending = {{Command.Filename, ""}};
  for (const std::string &File : Search.Forced)
    Pending.push_back({File, ""});
  while (!Pending.empty()) {
    const Header Next = std::move(Pending.back());
    Pending.pop_back();
    if (Next.Path.empty() || !Seen.insert(Next.Path).second)
      continue;
    if (Next.Path != Command.Filename)
      Headers.push_back({scan(Next.Path).RealPath, Next.Name});
    for (const StringRef Include : scan(Next.Path).Includes) {
      if (Include.empty())
        continue;
      // What a system header includes is one too.
      const StringRef Name = Include.drop_front();
      Header &Included =
          Pending.emplace_back(Header{resolve(Include, Next.Path, Search),
                                      Next.Name.empty() ? "" : Name.str()});
      for (const std::string &Folder : Own)
        if (Included.Path.empty())
          Included = {fileIn(Folder, Name), Name.str()};
    }
  }
  return Headers;
}

} // namespace cudatidy
