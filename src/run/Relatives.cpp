#include "run/Relatives.h"
#include "compile/Files.h"
#include "models/Runtime.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cudatidy {
namespace {

constexpr unsigned Matters = MattersToCallers | FunctionEntry::WantsCallers;

/// Whether a pass may affect another file's findings, or be affected by one.
bool isOpen(const Analysed &Pass) {
  return Pass.Exports &&
         (!Pass.Exports->Imports.empty() ||
          any_of(Pass.Exports->Functions,
                 [](const FunctionEntry &Each) { return Each.has(Matters); }));
}

void want(WantedNames &Wanted, const FunctionEntry &Function) {
  if (Function.Name != 0 && !Function.has(FunctionEntry::Main))
    Wanted.add(StringRef(Function.Word),
               Function.Interface.empty() ? 0 : hashWord(Function.Interface));
}

} // namespace

bool isAskedFor(const Analysed &Pass) {
  return Pass.Of.IsSelected || !Pass.Of.Headers.empty();
}

bool LinkScope::covers(StringRef File) const {
  const std::string Real = realPath(File);
  return Paths.empty() || any_of(Paths, [&](StringRef Path) {
           return isUnder(Real, realPath(Path));
         });
}

void Relatives::recall(ArrayRef<Unit> Units) {
  for (Analysed &Each : recallUnits(Units, Options))
    if (Each.WasCached)
      Found.push_back(std::move(Each));
    else if (Each.Failure.empty())
      Missing.push_back(std::move(Each.Of));
}

Error Relatives::list(ArrayRef<Analysed> Passes) {
  std::vector<Unit> Known, Cuda;
  for (const Analysed &Pass : Passes)
    Known.push_back(Pass.Of);
  if (Error Failed = Sources.listRest(Scope.Paths, Known, Cuda, Plain))
    return Failed;
  recall(Cuda);
  return Error::success();
}

LinkedPasses Relatives::join(MutableArrayRef<Analysed> Passes) {
  LinkedPasses Joined;
  std::vector<Module> Modules;
  std::map<std::pair<StringRef, std::vector<std::string>>, unsigned> Firsts;
  for (Analysed &Pass : concat<Analysed>(Passes, Found)) {
    if (!Pass.Exports)
      continue;
    const CompileCommand &Command = Pass.Of.Command;
    const auto [First, IsNew] = Firsts.try_emplace(
        {Command.Filename, Command.CommandLine}, Modules.size());
    // A file in Found may since have been added to the passes, to check fixes
    // against it. Keep one module for it.
    if (!IsNew && Pass.Which.Which == Pass::HighestDevice)
      continue;
    Modules.push_back({Pass.Exports, Sources.placeOf(Command)});
    if (!IsNew)
      Modules.back().FirstPass = First->second;
    Joined.Members.push_back(&Pass);
  }
  Joined.Whole = std::make_shared<Graph>(std::move(Modules));
  return Joined;
}

/// Adds the C++ files that may call a function that matters or one of a file
/// without a summary, and the selected ones that call the runtime. Returns
/// whether there were any.
bool Relatives::addPlainFiles(const Graph &Whole) {
  if (Plain.empty())
    return false;
  WantedNames Wanted;
  for (unsigned In = 0; In < Whole.modules().size(); ++In)
    for (const Node Each : Whole.nodesOf(In))
      if (Whole.reaches(Each, Matters))
        want(Wanted, Whole.entry(Each));
  for (const Unit &Each : Missing)
    for (const Word Name : Texts.wordsIn(Each.Command.Filename).Defined)
      if (Name != hashWord("main"))
        Wanted.add(Name);
  if (!Wanted.empty() && !std::exchange(HasPlainHeaders, true))
    Texts.addHeadersOf(Plain);
  if (!Wanted.empty())
    Texts.addWrappers(Wanted);
  WantedNames OfRuntime;
  for (const std::string &Name : runtimeNames())
    OfRuntime.add(hashWord(Name));
  const auto IsSelected = [&](const CompileCommand &Command) {
    return Scope.covers(Command.Filename) && Scope.Selects(Command);
  };
  std::vector<Unit> Selected, Others;
  erase_if(Plain, [&](const CompileCommand &Command) {
    if ((Wanted.empty() || !Texts.mayCall(Command, Wanted)) &&
        !(IsSelected(Command) && Texts.names(Command.Filename, OfRuntime)))
      return false;
    if (std::optional<Unit> Made = Sources.plainUnit(Command)) {
      Texts.claimHeaders(Made->Command, Wanted);
      Made->IsSelected = IsSelected(Command);
      (Made->IsSelected ? Selected : Others).push_back(std::move(*Made));
    }
    return true;
  });
  recall(Others);
  append_range(Found, analyseUnits(Selected, Options));
  return !Selected.empty() || !Others.empty();
}

/// Takes from Missing the files that may define what the selected ones call, or
/// may call what they define.
std::vector<Unit> Relatives::takeRelated(const LinkedPasses &Joined) {
  if (Missing.empty())
    return {};
  const Graph &Whole = *Joined.Whole;
  std::vector<unsigned> Selected;
  for (const auto [In, Pass] : enumerate(Joined.Members))
    if (isAskedFor(*Pass))
      Selected.push_back(In);
  DenseSet<Word> Called, Unresolved;
  for (const Node From : Whole.below(Selected, 0))
    for (const auto [Index, Call] : enumerate(Whole.entry(From).Calls))
      if (!Call.IsLocal) {
        const Word Name =
            hashWord(Whole.modules()[From.In].Of->Imports[Call.Callee].Word);
        Called.insert(Name);
        if (Whole.targetsOf(From, Index).empty())
          Unresolved.insert(Name);
      }
  WantedNames Exported;
  const unsigned Flags =
      Scope.HasChanged ? Matters : FunctionEntry::WantsCallers;
  for (const Node Each : Whole.above(Selected, Flags))
    if (Whole.reaches(Each, Flags))
      want(Exported, Whole.entry(Each));
  if (!Exported.empty()) {
    for (const Unit &Each : Missing)
      Texts.addHeadersOf(Each.Command);
    Texts.addWrappers(Exported);
  }
  const auto IsUnrelated = [&](const Unit &Each) {
    return !Texts.mayDefine(Each.Command.Filename, Called) &&
           !Texts.mayCall(Each.Command, Exported) &&
           (Each.IsPlain || Unresolved.empty() ||
            none_of(Sources.reachOf(Each.Command).Files.keys(),
                    [&](StringRef File) {
                      return Texts.mayDefine(File, Unresolved);
                    }));
  };
  const auto First =
      std::partition(Missing.begin(), Missing.end(), IsUnrelated);
  std::vector<Unit> Related(First, Missing.end());
  Missing.erase(First, Missing.end());
  return Related;
}

Expected<LinkedPasses> Relatives::gather(MutableArrayRef<Analysed> Passes) {
  if (!HasSearched) {
    // Skip the search if single files were named and no pass is open. A folder
    // always needs it, as it may hold only C++ files to report on.
    if (!Scope.ParsesMissing && none_of(Passes, isOpen) &&
        !Scope.Paths.empty() && none_of(Scope.Paths, [](StringRef Path) {
          return sys::fs::is_directory(Path);
        }))
      return join(Passes);
    HasSearched = true;
    if (Error Failed = list(Passes))
      return Failed;
  }
  for (;;) {
    LinkedPasses Joined = join(Passes);
    if (addPlainFiles(*Joined.Whole))
      continue;
    const std::vector<Unit> Related = takeRelated(Joined);
    if (Scope.ParsesMissing && !Related.empty()) {
      append_range(Found, analyseUnits(Related, Options));
      continue;
    }
    for (const Unit &Each : Related)
      Lacking.push_back(Each.Command.Filename);
    return Joined;
  }
}

} // namespace cudatidy
