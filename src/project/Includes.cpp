#include "project/Includes.h"
#include "compile/Files.h"
#include "clang/Lex/DependencyDirectivesScanner.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace path = llvm::sys::path;

namespace cudatidy {
namespace {

/// Removes blanks and comments from the start of Text.
void skipTrivia(StringRef &Text) {
  for (;;) {
    Text = Text.ltrim();
    if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else if (Text.starts_with("//") &&
             !Text.split('\n').first.rtrim().ends_with("\\"))
      Text = Text.split('\n').second;
    else
      return;
  }
}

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

bool takeGuard(StringRef &Text, std::vector<std::string> &Macros) {
  StringRef Rest = Text;
  if (takeDirective(Rest, "pragma")) {
    if (takeWord(Rest) != "once")
      return false;
  } else {
    if (!takeDirective(Rest, "ifndef"))
      return false;
    const StringRef Macro = takeWord(Rest);
    skipTrivia(Rest);
    if (!takeDirective(Rest, "define") || takeWord(Rest) != Macro)
      return false;
    Macros.push_back(Macro.str());
  }
  Text = Rest;
  return true;
}

/// Removes an #if for Windows alone, with its block, unless it has an #else.
bool takeWindowsBlock(StringRef &Text) {
  StringRef Rest = Text;
  if (!takeDirective(Rest, "ifdef") && !takeDirective(Rest, "if"))
    return false;
  SmallVector<StringRef> Words;
  SplitString(Rest.split('\n').first, Words, " \t\r()|&");
  if (!all_of(Words, [](StringRef Word) {
        return is_contained(
            {"defined", "WIN32", "_WIN32", "WIN64", "_WIN64", "_MSC_VER"},
            Word);
      }))
    return false;
  for (int Depth = 1; Depth != 0;) {
    Rest = Rest.split('\n').second.ltrim();
    if (Rest.empty())
      return false;
    const StringRef Name = Rest.consume_front("#") ? takeWord(Rest) : "";
    if (Depth == 1 && Name.starts_with("el"))
      return false;
    Depth += static_cast<int>(Name.starts_with("if")) -
             static_cast<int>(Name == "endif");
  }
  Text = Rest;
  return true;
}

/// Whether the prelude has read this header already.
bool isInPrelude(StringRef Name) {
  return is_contained(
      {"assert.h", "cassert", "cmath", "cstdlib", "cuda_runtime.h",
       "cuda_runtime_api.h", "device_launch_parameters.h", "driver_types.h",
       "limits.h", "math.h", "new", "stddef.h", "stdio.h", "stdlib.h",
       "string.h", "time.h", "vector_functions.h", "vector_types.h"},
      Name);
}

bool isOfTorch(StringRef Name) {
  return is_contained({"torch", "ATen", "c10"}, Name.split('/').first) &&
         Name.contains('/');
}

} // namespace

struct IncludeScanner::SearchPath {
  explicit SearchPath(const CompileCommand &Command) {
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

  std::vector<std::string> Quoted;
  std::vector<std::string> Angled;
  std::vector<std::string> Forced;
  std::vector<std::string> System;
  std::vector<std::string> After;
  /// The project's folders that come after the system's.
  std::vector<std::string> Last;
};

struct IncludeScanner::Walk {
  SearchPath Search;
  /// The real paths of the open headers, and of the files to avoid.
  StringSet<> Barred;
  /// The headers that are known to reach none of those.
  StringSet<> Cleared;
  StringSet<> Seen;
  LeadingHeaders Found;
  /// The files in which torch's headers were looked for, and the macros that
  /// they define or undefine since the last of those.
  StringSet<> Searched = {};
  std::vector<IncludeGuard> Changed = {};
};

const IncludeScanner::Scan &IncludeScanner::scan(StringRef File) {
  const auto [It, IsNew] = Scans.try_emplace(File);
  Scan &Made = It->second;
  if (!IsNew)
    return Made;
  Made.Text = expectedToOptional(readText(File)).value_or("");

  Made.RealPath = realPath(File);

  StringRef Text = Made.Text;
  for (;;) {
    skipTrivia(Text);
    if (Made.Includes.empty() && takeGuard(Text, Made.Guards)) {
      Made.IsGuarded = true;
      continue;
    }
    if (takeWindowsBlock(Text))
      continue;
    StringRef Rest = Text;
    const StringRef Name =
        takeDirective(Rest, "include") ? takeHeaderName(Rest) : "";
    if (Name.empty())
      break;
    Made.Includes.push_back(Name.str());
    Text = Rest;
  }
  Made.Leading = Made.Includes.size();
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

bool IncludeScanner::reachesBarred(const std::string &Header, Walk &State) {
  std::vector<std::string> Pending = {Header};
  while (!Pending.empty()) {
    const std::string File = std::move(Pending.back());
    Pending.pop_back();
    if (File.empty() || !State.Cleared.insert(File).second)
      continue;
    if (State.Barred.contains(scan(File).RealPath))
      return true;
    for (const std::string &Include : scan(File).Includes)
      if (!Include.empty())
        Pending.push_back(resolve(Include, File, State.Search));
  }
  return false;
}

/// Returns false where the list has to end.
bool IncludeScanner::addLeading(StringRef File, Walk &State) {
  constexpr size_t MaxHeaders = 200;
  const Scan &Scanned = scan(File);
  const bool IsAvoided = !State.Barred.insert(Scanned.RealPath).second;
  for (const std::string &Macro : Scanned.Guards)
    State.Found.Guards.push_back({Macro, Scanned.RealPath});
  for (const StringRef Include :
       ArrayRef(Scanned.Includes).take_front(Scanned.Leading)) {
    const std::string Header = resolve(Include, File, State.Search);
    const std::string Spelling = Header.empty()
                                     ? ("<" + Include.drop_front() + ">").str()
                                     : '"' + Header + '"';
    if ((Header.empty() && isInPrelude(Include.drop_front())) ||
        !State.Seen.insert(Spelling).second)
      continue;
    if (State.Seen.size() > MaxHeaders ||
        (!Header.empty() &&
         (!addLeading(Header, State) || !scan(Header).IsGuarded ||
          reachesBarred(Header, State))))
      return false;
    State.Found.Names.push_back(Spelling);
  }
  if (!IsAvoided)
    State.Barred.erase(Scanned.RealPath);
  return true;
}

/// Adds those that no #if decides about, with the macros that are changed
/// before them.
void IncludeScanner::addTorchHeaders(StringRef File, Walk &State) {
  namespace scanner = clang::dependency_directives_scan;
  const Scan &Scanned = scan(File);
  SmallVector<scanner::Token> Tokens;
  SmallVector<scanner::Directive> Directives;
  if (!State.Searched.insert(Scanned.RealPath).second ||
      clang::scanSourceForDependencyDirectives(Scanned.Text, Tokens,
                                               Directives))
    return;
  int Depth = -static_cast<int>(Scanned.Guards.size());
  for (const scanner::Directive &Each : Directives) {
    const StringRef Operand =
        Each.Tokens.size() > 2
            ? StringRef(Scanned.Text)
                  .substr(Each.Tokens[2].Offset, Each.Tokens[2].Length)
            : "";
    Depth +=
        is_contained({scanner::pp_if, scanner::pp_ifdef, scanner::pp_ifndef},
                     Each.Kind) -
        (Each.Kind == scanner::pp_endif);
    if (Each.Kind == scanner::pp_define || Each.Kind == scanner::pp_undef)
      State.Changed.push_back({Operand.str(), Scanned.RealPath});
    if (Each.Kind != scanner::pp_include || Operand.size() < 3)
      continue;
    const StringRef Name = Operand.drop_front().drop_back();
    if (const std::string Header =
            resolve(Operand.drop_back(), File, State.Search);
        !Header.empty()) {
      const size_t Before = State.Found.Names.size();
      addTorchHeaders(Header, State);
      if (Depth > 0)
        State.Found.Names.resize(Before);
    } else if (isOfTorch(Name) && Depth <= 0) {
      State.Found.Names.push_back("<" + Name.str() + ">");
      append_range(State.Found.Guards, std::exchange(State.Changed, {}));
    }
  }
}

LeadingHeaders IncludeScanner::leadingHeaders(const CompileCommand &Command,
                                              ArrayRef<std::string> Avoid) {
  Walk State{SearchPath(Command), {}, {}, {'"' + Command.Filename + '"'}, {}};
  State.Barred.insert(Avoid.begin(), Avoid.end());
  if (any_of(State.Search.System, [](StringRef Folder) {
        return Folder.ends_with("/torch/csrc/api/include");
      }))
    addTorchHeaders(Command.Filename, State);
  // The largest come first, so that files share them.
  std::vector<std::string> &Names = State.Found.Names;
  const auto Rank = [](StringRef Name) {
    return std::tuple(Name != "<torch/extension.h>",
                      !Name.starts_with("<torch/"), Name);
  };
  sort(Names, [&](StringRef A, StringRef B) { return Rank(A) < Rank(B); });
  Names.erase(llvm::unique(Names), Names.end());
  // The macros of the command are defined for torch, whatever the file does to
  // them first.
  if (any_of(State.Found.Guards, [&](const IncludeGuard &Each) {
        return any_of(Command.CommandLine, [&](StringRef Flag) {
          return Flag.split('=').first == "-D" + Each.Macro;
        });
      }))
    State.Found = {};
  State.Found.OfTorch = Names.size();
  State.Seen.insert(Names.begin(), Names.end());
  addLeading(Command.Filename, State);
  return std::move(State.Found);
}

} // namespace cudatidy
