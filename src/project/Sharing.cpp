#include "project/Sharing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace cudatidy {

void Sharable::keepLeadingLibraries() {
  const auto IsLeadingLibrary = [](const SharableHeader &Each) {
    return Each.IsLeading && Each.Name.front() == '<';
  };
  Headers.erase(find_if_not(Headers, IsLeadingLibrary), Headers.end());
  for (SharableHeader &Each : Headers)
    Each.MayJump = false;
  for (MacroDirective &Each : Macros)
    Each.Header.reset();
}

struct SharingScanner::Walk {
  explicit Walk(const CompileCommand &Command) : Search(Command) {
    for (StringRef Flag : Command.CommandLine)
      if (Flag.consume_front("-D"))
        Defined.insert(Flag.split('=').first);
      else if (Flag.consume_front("-U"))
        Defined.erase(Flag);
    for (const StringRef Name : Defined.keys())
      (DefinedAsText += Name) += ' ';
  }

  SearchPath Search;
  /// The macros of the command line, and those that the project has
  /// changed so far.
  StringSet<> Defined, Changed;
  std::string DefinedAsText;
  /// How deep each open file lies, by its real path. Those to avoid have 0.
  StringMap<unsigned> Open;
  unsigned Depth = 0;
  /// The least depth of an open file that the current header includes.
  unsigned Outermost = ~0U;
  /// For each file that was entered, whether that was at the top level.
  StringMap<bool> Entered;
  StringSet<> Libraries;
  Sharable Found;
  /// Whether all code so far is in listed headers, or in open ones.
  bool IsLeading = true;
  /// Whether all macros that the project has changed so far are known.
  bool KnowsMacros = true;
  /// Whether the current file is read only if a guess holds.
  bool IsGuessed = false;
};

const Directives &SharingScanner::directivesOf(StringRef File,
                                               const Walk &State) {
  const auto [It, IsNew] = Known[State.DefinedAsText].try_emplace(File);
  if (IsNew)
    It->second = directivesIn(Files.text(File), State.Defined);
  return It->second;
}

void SharingScanner::enter(StringRef File, bool IsAtTopLevel, Walk &State) {
  const StringRef Real = Files.scan(File).RealPath;
  const bool IsAvoided = !State.Open.try_emplace(Real, ++State.Depth).second;
  for (const Directive &Each : directivesOf(File, State).All) {
    if (Each.Kind == Directive::Change)
      State.Changed.insert(Each.Name);
    // The test was decided by the command line, which no longer holds.
    if (Each.Kind == Directive::Test && State.Defined.contains(Each.Name) &&
        State.Changed.contains(Each.Name))
      State.KnowsMacros = State.IsLeading = false;
    if (Each.Kind == Directive::Code)
      State.IsLeading = false;
    else if (Each.Kind == Directive::Include)
      include(Each, File, IsAtTopLevel, State);
    else
      State.Found.Macros.push_back(
          {Each.Name, Each.Kind == Directive::Change, std::nullopt});
  }
  --State.Depth;
  if (!IsAvoided)
    State.Open.erase(Real);
}

void SharingScanner::include(const Directive &Line, StringRef Includer,
                             bool IsAtTopLevel, Walk &State) {
  if (Line.IfUndefined.empty() || !IsAtTopLevel || !State.IsLeading ||
      any_of(Line.IfUndefined,
             [&](StringRef Name) { return State.Changed.contains(Name); }))
    return include(Line.Name, Includer, IsAtTopLevel && Line.IsAtTopLevel,
                   State);
  for (const StringRef Name : Line.IfUndefined)
    State.Found.Guesses.emplace_back(Name, State.Found.Headers.size());
  const SaveAndRestore Guessing(State.IsGuessed, true);
  if (Line.IsReadThen)
    include(Line.Name, Includer, IsAtTopLevel, State);
  else
    State.KnowsMacros &=
        !Line.Name.empty() &&
        Files.resolve(Line.Name, Includer, State.Search).empty();
}

void SharingScanner::include(StringRef Name, StringRef Includer,
                             bool IsAtTopLevel, Walk &State) {
  constexpr size_t MaxOpenFiles = 200;
  if (Name.empty() || State.Depth > MaxOpenFiles) {
    State.KnowsMacros = State.IsLeading = false;
    return;
  }
  Sharable &Found = State.Found;
  const std::string Header = Files.resolve(Name, Includer, State.Search);
  if (Header.empty()) {
    State.IsLeading &= IsAtTopLevel;
    if ((State.IsLeading ||
         (IsAtTopLevel && State.KnowsMacros && !State.IsGuessed)) &&
        State.Libraries.insert(Name.drop_front()).second)
      Found.Headers.push_back(
          {("<" + Name.drop_front() + ">").str(), State.IsLeading,
           State.KnowsMacros && !State.IsGuessed, Found.Macros.size()});
    return;
  }
  const StringRef Real = Files.scan(Header).RealPath;
  if (const auto Again = State.Open.find(Real); Again != State.Open.end())
    State.Outermost = std::min(State.Outermost, Again->second);
  const bool IsGuarded = directivesOf(Header, State).IsGuarded;
  const auto [Earlier, IsNew] = State.Entered.try_emplace(Real, IsAtTopLevel);
  if (!IsNew && (Earlier->second || !IsAtTopLevel)) {
    State.IsLeading &= IsGuarded;
    return;
  }
  Earlier->second = IsAtTopLevel;
  const bool Leads = State.IsLeading &= IsAtTopLevel && IsNew;
  const size_t FirstMacro = Found.Macros.size();
  enter(Header, IsAtTopLevel, State);
  // A header that includes its own includer reads differently out of place.
  State.IsLeading = Leads && IsGuarded && State.Outermost > State.Depth;
  if (!State.IsLeading)
    return;
  State.Outermost = ~0U;
  for (MacroDirective &Each : drop_begin(Found.Macros, FirstMacro))
    if (!Each.Header)
      Each.Header = Found.Headers.size();
  Found.Headers.push_back({'"' + Header + '"', /*IsLeading=*/true,
                           /*MayJump=*/false, Found.Macros.size()});
}

Sharable SharingScanner::headersOf(const CompileCommand &Command,
                                   ArrayRef<std::string> Avoid) {
  Walk State(Command);
  for (const StringRef File : Avoid)
    State.Open[File] = 0;
  State.Entered[Files.scan(Command.Filename).RealPath] = true;
  enter(Command.Filename, /*IsAtTopLevel=*/true, State);
  Sharable &Found = State.Found;
  Found.Macros.resize(
      Found.Headers.empty() ? 0 : Found.Headers.back().MacrosBefore);
  return std::move(Found);
}

} // namespace cudatidy
