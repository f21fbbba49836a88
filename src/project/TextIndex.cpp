#include "project/TextIndex.h"
#include "project/Sources.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace cudatidy {

bool WantedNames::add(Word Name, Word Scope) {
  const auto [Entry, IsNew] = Scopes.try_emplace(Name);
  if (!is_contained(Entry->second, Scope))
    Entry->second.push_back(Scope);
  return IsNew;
}

void WantedNames::add(StringRef Name, Word Scope) {
  if (add(hashWord(Name), Scope))
    for (size_t Length = 1; Length < Name.size(); ++Length)
      ByStart[hashWord(Name.take_front(Length))].push_back(Name);
}

/// Whether a name is a row of such words and of numbers.
static bool isMadeOf(StringRef Name, const DenseSet<Word> &Pieces) {
  std::vector<bool> Reached(Name.size() + 1);
  Reached[0] = true;
  for (size_t Begin = 0; Begin < Name.size(); ++Begin)
    for (size_t End = Begin + 1; Reached[Begin] && End <= Name.size(); ++End)
      if (const StringRef Piece = Name.slice(Begin, End);
          all_of(Piece, isDigit) || Pieces.contains(hashWord(Piece)))
        Reached[End] = true;
  return Reached.back();
}

/// The wanted names among some words, and those that their macros may paste.
SmallVector<Word> TextIndex::wantedIn(ArrayRef<Word> All,
                                      const WantedNames &Wanted) const {
  SmallVector<Word> Found;
  SetVector<Word, SmallVector<Word>, DenseSet<Word>> Used;
  for (const Word Name : All) {
    if (Wanted.Scopes.contains(Name))
      Found.push_back(Name);
    if (Macros.contains(Name))
      Used.insert(Name);
  }
  bool Pastes = false;
  for (size_t Done = 0; Done < Used.size(); ++Done) {
    const Words::Body &Macro = Macros.find(Used[Done])->second;
    Pastes |= Macro.Pastes;
    for (const Word Name : Macro.Inside)
      if (Macros.contains(Name))
        Used.insert(Name);
  }
  if (!Pastes)
    return Found;
  DenseSet<Word> Pieces(All.begin(), All.end());
  for (const Word Name : Used)
    set_union(Pieces, Macros.find(Name)->second.Inside);
  for (const Word Start : Pieces)
    for (const StringRef Name : Wanted.ByStart.lookup(Start))
      if (isMadeOf(Name, Pieces))
        Found.push_back(hashWord(Name));
  return Found;
}

const Words &TextIndex::wordsIn(StringRef File) {
  const auto [Entry, IsNew] = Known.try_emplace(File);
  if (!IsNew)
    return Entry->second;
  Entry->second = wordsOf(Sources.text(File));
  for (const Words::Body &Each : Entry->second.Bodies)
    if (Each.IsMacro) {
      Words::Body &Merged = Macros[Each.Names.front()];
      append_range(Merged.Inside, Each.Inside);
      Merged.Pastes |= Each.Pastes;
    }
  return Entry->second;
}

void TextIndex::addHeadersOf(ArrayRef<CompileCommand> Commands) {
  for (const CompileCommand &Command : Commands)
    for (const auto &Header : Sources.headersOf(Command, /*OnlyNew=*/true)) {
      Headers.insert(Header.Path);
      wordsIn(Header.Path); // For its macros.
    }
}

void TextIndex::addWrappers(WantedNames &Wanted) {
  // With each round, more of the names only look like wanted ones.
  constexpr unsigned MaxRounds = 4;
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    std::vector<Word> Callers;
    for (const StringRef Header : Headers.keys())
      for (const Words::Body &Each : wordsIn(Header).Bodies)
        if (!isHostSource(Header) && !wantedIn(Each.Inside, Wanted).empty())
          append_range(Callers, Each.Names);
    if (count_if(Callers, [&](Word Name) { return Wanted.add(Name); }) == 0)
      return;
  }
}

bool TextIndex::mayCall(const CompileCommand &Command,
                        const WantedNames &Wanted) {
  // A unity build's file has its code in the sources that it includes.
  std::vector<std::string> Parts = {Command.Filename};
  if (Sources.includesSource(Command.Filename))
    for (const auto &Header : Sources.headersOf(Command, /*OnlyNew=*/false))
      if (isHostSource(Header.Path) || isSource(Header.Path))
        Parts.push_back(Header.Path);
  std::vector<Word> All;
  for (const std::string &File : Parts) {
    const Words &Own = wordsIn(File);
    append_range(All, Own.Outer);
    for (const Words::Body &Each : Own.Bodies)
      append_range(All, Each.Inside);
  }
  SmallVector<Word> Named = wantedIn(All, Wanted);
  if (Named.empty())
    return false;
  sort(Named);
  Named.erase(llvm::unique(Named), Named.end());
  const auto Declares = [&](StringRef File) {
    const std::vector<Word> &Outer = wordsIn(File).Outer;
    const SmallVector<Word> Declared = wantedIn(Outer, Wanted);
    return any_of(Declared, [&](Word Name) {
      return binary_search(Named, Name) &&
             any_of(Wanted.Scopes.find(Name)->second, [&](Word Scope) {
               return Scope == 0 || binary_search(Outer, Scope);
             });
    });
  };
  return Sources.reachOf(Command).HasComputedInclude ||
         Declares(Command.Filename) ||
         any_of(Sources.headersOf(Command, /*OnlyNew=*/false),
                [&](const auto &Header) { return Declares(Header.Path); });
}

bool TextIndex::names(StringRef File, const WantedNames &Wanted) {
  return any_of(wordsIn(File).Bodies, [&](const Words::Body &Each) {
    return !wantedIn(Each.Inside, Wanted).empty();
  });
}

void TextIndex::claimHeaders(CompileCommand &Command,
                             const WantedNames &Wanted) {
  for (const auto &Header : Sources.headersOf(Command, /*OnlyNew=*/false))
    if (!Header.Name.empty() &&
        !wantedIn(wordsIn(Header.Path).Outer, Wanted).empty())
      Command.CommandLine.push_back("--no-system-header-prefix=" + Header.Name);
}

bool TextIndex::mayDefine(StringRef File, const DenseSet<Word> &Names) {
  return any_of(wordsIn(File).Defined,
                [&](Word Name) { return Names.contains(Name); });
}

} // namespace cudatidy
