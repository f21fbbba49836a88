#include "project/TextIndex.h"
#include "compile/Files.h"

using namespace llvm;

namespace cudatidy {

bool WantedNames::add(Word Name, Word Scope) {
  const auto [Entry, IsNew] = Scopes.try_emplace(Name);
  if (!is_contained(Entry->second, Scope))
    Entry->second.push_back(Scope);
  return IsNew;
}

const Words &TextIndex::wordsIn(StringRef File) {
  const auto [Entry, IsNew] = Known.try_emplace(File);
  if (IsNew)
    Entry->second = wordsOf(Sources.text(File));
  return Entry->second;
}

void TextIndex::addHeadersOf(ArrayRef<CompileCommand> Commands) {
  for (const CompileCommand &Command : Commands)
    for (const std::string &Header : Sources.newHeadersOf(Command))
      Headers.insert(Header);
}

void TextIndex::addWrappers(WantedNames &Wanted) {
  // With each round, more of the names only look like wanted ones.
  constexpr unsigned MaxRounds = 4;
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    std::vector<Word> Callers;
    for (const StringRef Header : Headers.keys())
      for (const Words::Body &Each : wordsIn(Header).Bodies)
        if (any_of(Each.Inside,
                   [&](Word Name) { return Wanted.Scopes.contains(Name); }))
          append_range(Callers, Each.Names);
    if (count_if(Callers, [&](Word Name) { return Wanted.add(Name); }) == 0)
      return;
  }
}

bool TextIndex::mayCall(const CompileCommand &Command,
                        const WantedNames &Wanted) {
  DenseSet<Word> Named;
  const auto AddWanted = [&](ArrayRef<Word> All) {
    for (const Word Name : All)
      if (Wanted.Scopes.contains(Name))
        Named.insert(Name);
  };
  const Words &Own = wordsIn(Command.Filename);
  AddWanted(Own.Outer);
  for (const Words::Body &Each : Own.Bodies)
    AddWanted(Each.Inside);
  if (Named.empty())
    return false;
  const Reach &Reached = Sources.reachOf(Command);
  return Reached.HasComputedInclude ||
         any_of(Reached.Files.keys(), [&](StringRef File) {
           const auto Has = [&, &Outer = wordsIn(File).Outer](Word Name) {
             return Name == 0 || binary_search(Outer, Name);
           };
           return any_of(Named, [&](Word Name) {
             return Has(Name) && any_of(Wanted.Scopes.find(Name)->second, Has);
           });
         });
}

bool TextIndex::mayDefine(StringRef File, const DenseSet<Word> &Names) {
  return any_of(wordsIn(File).Defined,
                [&](Word Name) { return Names.contains(Name); });
}

} // namespace cudatidy
