// The order of include folders, where Clang's flags cannot give it.
#include "compile/Dialect.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace cudatidy {

void orderFolders(CompilerInstance &Compiler) {
  using Folders = std::vector<DirectoryLookup>;
  HeaderSearch &Search = Compiler.getPreprocessor().getHeaderSearchInfo();
  const auto Find = [](const Folders &All, StringRef Name) {
    return llvm::find_if(All, [&](const DirectoryLookup &Each) {
      return Each.getName() == Name;
    });
  };
  const auto Copy = [](ConstSearchDirIterator Begin,
                       ConstSearchDirIterator End) {
    Folders All;
    for (; Begin != End; ++Begin)
      All.push_back(*Begin);
    return All;
  };
  const Folders Quoted =
      Copy(Search.quoted_dir_begin(), Search.quoted_dir_end());
  Folders Rest = Copy(Search.angled_dir_begin(), Search.system_dir_end());
  Folders Ordered, Guessed, Angled;
  for (const DirectoryLookup &Each : Quoted) {
    const auto Again = Find(Rest, Each.getName());
    const bool IsGuessed =
        Again != Rest.end() && Again->isSystemHeaderDirectory();
    (IsGuessed ? Guessed : Ordered).push_back(Each);
    if (IsGuessed)
      Rest[Again - Rest.cbegin()] = Each;
  }
  for (const auto &Entry : Compiler.getHeaderSearchOpts().UserEntries) {
    const auto Found = Find(Rest, Entry.Path);
    if (Entry.Group != frontend::Angled || Found == Rest.end())
      continue;
    Angled.push_back(*Found);
    Rest.erase(Found);
  }
  if (!Guessed.empty())
    llvm::copy_if(Angled, std::back_inserter(Ordered),
                  std::not_fn(&DirectoryLookup::isSystemHeaderDirectory));
  llvm::append_range(Ordered, Guessed);
  const size_t FirstAngled = Ordered.size();
  llvm::append_range(Ordered, Angled);
  const size_t FirstSystem = Ordered.size();
  llvm::append_range(Ordered, Rest);
  Search.SetSearchPaths(std::move(Ordered), FirstAngled, FirstSystem,
                        llvm::DenseMap<unsigned, unsigned>());
}

} // namespace cudatidy
