#include "project/Sharing.h"
#include "llvm/ADT/STLExtras.h"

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
  explicit Walk(const CompileCommand &Command) : Search(Command) {}

  SearchPath Search;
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
};

const Directives &SharingScanner::directivesOf(StringRef File) {
  const auto [It, IsNew] = Known.try_emplace(File);
  if (IsNew)
    It->second = directivesIn(Files.text(File));
  return It->second;
}

void SharingScanner::enter(StringRef File, bool IsAtTopLevel, Walk &State) {
  const StringRef Real = Files.scan(File).RealPath;
  const bool IsAvoided = !State.Open.try_emplace(Real, ++State.Depth).second;
  for (const Directive &Each : directivesOf(File).All) {
    if (Each.Kind == Directive::Code)
      State.IsLeading = false;
    else if (Each.Kind == Directive::Include)
      include(Each.Name, File, IsAtTopLevel && Each.IsAtTopLevel, State);
    else
      State.Found.Macros.push_back(
          {Each.Name, Each.Kind == Directive::Change, std::nullopt});
  }
  --State.Depth;
  if (!IsAvoided)
    State.Open.erase(Real);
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
    if ((State.IsLeading || (IsAtTopLevel && State.KnowsMacros)) &&
        State.Libraries.insert(Name.drop_front()).second)
      Found.Headers.push_back({("<" + Name.drop_front() + ">").str(),
                               State.IsLeading, State.KnowsMacros,
                               Found.Macros.size()});
    return;
  }
  const StringRef Real = Files.scan(Header).RealPath;
  if (const auto Again = State.Open.find(Real); Again != State.Open.end())
    State.Outermost = std::min(State.Outermost, Again->second);
  const bool IsGuarded = directivesOf(Header).IsGuarded;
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
