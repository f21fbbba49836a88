#include "parse/Portable.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace cudatidy {

bool namesTarget(StringRef Macro) {
  const StringRef Name = Macro.split('=').first;
  return Name == "TORCH_EXTENSION_NAME" || Name.ends_with("_EXPORTS");
}

PortableCommand::PortableCommand(const CompileCommand &Whole) : Rest(Whole) {
  const ArrayRef<std::string> Line = Whole.CommandLine;
  StringSet<> System, QuotedToo;
  for (const auto [Flag, Value] : zip(Line, Line.drop_front())) {
    // A forced header is the project's, and a Clang command is kept as it is.
    if (((Flag == "-include" || Flag == "-imacros") &&
         !StringRef(Value).ends_with(PreludeName)) ||
        StringRef(Flag).starts_with("--cuda-gpu-arch"))
      return;
    if (Flag == "-isystem" || Flag == "-iquote")
      (Flag == "-isystem" ? System : QuotedToo).insert(Value);
  }
  Rest.CommandLine.clear();
  for (size_t Index = 0; Index < Line.size(); ++Index) {
    const StringRef Flag = Line[Index];
    if (Flag.starts_with("-I/") && !System.contains(Flag.drop_front(2)))
      Angled.push_back(Flag.drop_front(2).str());
    else if (Flag.starts_with("-D") && namesTarget(Flag.drop_front(2)))
      Macros.push_back(Flag.drop_front(2).split('=').first.str());
    else if (Flag == "-iquote")
      Quoted.push_back(Line[++Index]);
    else if (Flag == "-idirafter" && QuotedToo.contains(Line[Index + 1]))
      ++Index;
    else
      Rest.CommandLine.push_back(Flag.str());
  }
}

bool PortableCommand::changes(const Result &Built,
                              function_ref<bool(StringRef)> Exists) const {
  const auto IsIn = [&](const std::string &Folder, bool OnlyQuoted) {
    // Sorted names share their first parts, most of which the folder lacks.
    StringRef First;
    bool HasFirst = false;
    return any_of(Built.Includes, [&](StringRef Include) {
      const StringRef Name = Include.drop_front();
      if (OnlyQuoted && Include.front() == '<')
        return false;
      if (Name.split('/').first != First) {
        First = Name.split('/').first;
        HasFirst = Exists(joinPath(Folder, First));
      }
      return HasFirst && Exists(joinPath(Folder, Name));
    });
  };
  return any_of(Macros,
                [&](StringRef Name) { return !Built.usesOf(Name).empty(); }) ||
         any_of(Angled, [&](const auto &Each) { return IsIn(Each, false); }) ||
         any_of(Quoted, [&](const auto &Each) { return IsIn(Each, true); });
}

} // namespace cudatidy
