#include "link/Graph.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace cudatidy {

Graph::Graph(std::vector<Module> Given)
    : Modules(std::move(Given)), Strong(Modules.size()),
      Resolved(Modules.size()) {
  for (unsigned In = 0; In < Modules.size(); ++In) {
    FirstIds.push_back(Flags.size());
    for (const Node Each : nodesOf(In)) {
      const FunctionEntry &Function = entry(Each);
      Flags.push_back(Function.Flags);
      if (Function.has(FunctionEntry::Strong))
        Strong[In].push_back(Function.Name);
      if (Function.has(FunctionEntry::Main))
        for (const std::string &Target : Modules[In].Place.Targets)
          Executables.insert(Target);
      if (Function.Name == 0 || Modules[In].FirstPass)
        continue;
      auto &Rivals = Definitions[Function.Name];
      Rivals.push_back(Each);
      if (Rivals.size() == 1)
        for (const uint64_t Base : Function.Overrides)
          Overriders[Base].push_back(Function.Name);
    }
    llvm::sort(Strong[In]);
  }
  Callers.resize(size());
  for (unsigned In = 0; In < Modules.size(); ++In) {
    for (const Import &Callee : Modules[In].Of->Imports)
      Resolved[In].push_back(resolve(In, Callee));
    for (const Node From : nodesOf(In))
      for (unsigned Call = 0; Call < entry(From).Calls.size(); ++Call)
        for (const Node Target : targetsOf(From, Call))
          Callers[idOf(Target)].push_back({From, Call});
  }
  propagate();
}

SmallVector<Node> Graph::nodesOf(unsigned In) const {
  SmallVector<Node> All;
  for (unsigned Index = 0; Index < Modules[In].Of->Functions.size(); ++Index)
    All.push_back({In, Index});
  return All;
}

void Graph::propagate() {
  SmallVector<Node> Work;
  for (unsigned In = 0; In < Modules.size(); ++In)
    llvm::append_range(Work, nodesOf(In));
  while (!Work.empty()) {
    const Node Callee = Work.pop_back_val();
    for (const auto [From, Call] : callersOf(Callee)) {
      unsigned Handed =
          entry(Callee).has(FunctionEntry::Kernel)
              ? 0
              : FunctionEntry::Waits | FunctionEntry::WaitsForGrid;
      if (entry(From).Calls[Call].PassesInputs)
        Handed |= FunctionEntry::Promises | FunctionEntry::WantsCallers |
                  FunctionEntry::Effects;
      Handed &= Flags[idOf(Callee)] & ~Flags[idOf(From)];
      if (Handed == 0 || targetsOf(From, Call).size() != 1)
        continue;
      Flags[idOf(From)] |= Handed;
      Work.push_back(From);
    }
  }
}

static size_t countShared(ArrayRef<std::string> A, ArrayRef<std::string> B) {
  return llvm::count_if(
      A, [&](const std::string &Each) { return llvm::is_contained(B, Each); });
}

bool Graph::areOfTwoPrograms(unsigned A, unsigned B) const {
  const BuildPlace &First = Modules[A].Place, &Second = Modules[B].Place;
  const auto IsOnlyInExecutables = [&](const BuildPlace &Of) {
    return !Of.Targets.empty() &&
           llvm::all_of(Of.Targets, [&](StringRef Target) {
             return Executables.contains(Target);
           });
  };
  if (A == B || Modules[A].FirstPass == B)
    return false;
  if (IsOnlyInExecutables(First) && IsOnlyInExecutables(Second) &&
      countShared(First.Targets, Second.Targets) == 0)
    return true;
  if (Strong[A].size() > Strong[B].size())
    std::swap(A, B);
  return llvm::any_of(Strong[A], [&](uint64_t Name) {
    return llvm::binary_search(Strong[B], Name);
  });
}

/// How many folders two paths start with alike.
static size_t sharedFolders(StringRef A, StringRef B) {
  const auto *End = std::mismatch(A.begin(), A.end(), B.begin(), B.end()).first;
  return std::count(A.begin(), End, '/');
}

/// Of those that can be in one program with the caller, the definitions that
/// share a target with it, and then the most folders. Several are a tie.
SmallVector<Node, 1> Graph::nearest(unsigned From, ArrayRef<Node> All) const {
  const BuildPlace &Here = Modules[From].Place;
  SmallVector<Node, 1> Best;
  std::tuple<bool, bool, size_t> BestScore;
  for (const Node Each : All) {
    const BuildPlace &There = Modules[Each.In].Place;
    const std::tuple Score(Each.In == From,
                           countShared(Here.Targets, There.Targets) != 0,
                           sharedFolders(Here.File, There.File));
    if ((!Best.empty() && Score < BestScore) || areOfTwoPrograms(From, Each.In))
      continue;
    if (Score != BestScore)
      Best.clear();
    Best.push_back(Each);
    BestScore = Score;
  }
  // Copies of an inline function are alike. Of two commands for one file, the
  // one with the caller's macros is meant.
  if (Best.size() > 1 && llvm::all_of(Best, [&](Node Each) {
        return !entry(Each).has(FunctionEntry::Strong) ||
               Modules[Each.In].Place.File == Modules[Best[0].In].Place.File;
      })) {
    const auto Shared = [&](Node Each) {
      return countShared(Here.Defines, Modules[Each.In].Place.Defines);
    };
    return {*std::max_element(Best.begin(), Best.end(), [&](Node A, Node B) {
      return Shared(A) < Shared(B);
    })};
  }
  return Best;
}

SmallVector<Node, 1> Graph::resolve(unsigned From, const Import &Callee) const {
  const auto Nearest = [&](uint64_t Name) {
    const auto Found = Definitions.find(Name);
    return Found == Definitions.end() ? SmallVector<Node, 1>()
                                      : nearest(From, Found->second);
  };
  SmallVector<Node, 1> Targets;
  if (!Callee.IsPureVirtual && (Targets = Nearest(Callee.Name)).size() != 1)
    return {};
  const auto Found = Overriders.find(Callee.Name);
  if (Callee.Class == 0 || Found == Overriders.end())
    return Targets;
  for (const uint64_t Name : Found->second) {
    const SmallVector<Node, 1> Overrider = Nearest(Name);
    if (Overrider.size() > 1)
      return {};
    if (!Overrider.empty() &&
        llvm::is_contained(entry(Overrider[0]).Classes, Callee.Class))
      Targets.push_back(Overrider[0]);
  }
  return Targets;
}

SmallVector<Node, 1> Graph::targetsOf(Node From, unsigned Call) const {
  const CallEntry &Made = entry(From).Calls[Call];
  return Made.IsLocal ? SmallVector<Node, 1>{{From.In, Made.Callee}}
                      : Resolved[From.In][Made.Callee];
}

bool Graph::isRivalOf(unsigned In, Node Method) const {
  bool IsRival = false;
  for (const FunctionEntry &Own : Modules[In].Of->Functions)
    if (Own.has(FunctionEntry::Strong) &&
        llvm::is_contained(Own.Classes, entry(Method).FirstClass)) {
      // The method's class is this one, or is derived from it.
      if (llvm::is_contained(entry(Method).Classes, Own.Classes.front()))
        return false;
      IsRival = true;
    }
  return IsRival;
}

std::optional<Node> Graph::find(unsigned In, uint64_t Name) const {
  if (const auto Found = Definitions.find(Name); Found != Definitions.end())
    for (const Node Each : Found->second)
      if (Each.In == Modules[In].FirstPass.value_or(In))
        return Each;
  return std::nullopt;
}

std::vector<Node> Graph::below(ArrayRef<unsigned> Roots, unsigned Any) const {
  std::vector<Node> Found;
  llvm::DenseSet<unsigned> Seen;
  for (const unsigned In : Roots)
    for (const Node Each : nodesOf(In))
      Seen.insert(idOf(Found.emplace_back(Each)));
  for (size_t Done = 0; Done < Found.size(); ++Done)
    for (unsigned Call = 0; Call < entry(Found[Done]).Calls.size(); ++Call)
      for (const Node Target : targetsOf(Found[Done], Call))
        if ((Any == 0 || reaches(Target, Any)) &&
            Seen.insert(idOf(Target)).second)
          Found.push_back(Target);
  return Found;
}

std::vector<Node> Graph::above(ArrayRef<unsigned> Roots, unsigned Any) const {
  std::vector<Node> Found;
  llvm::DenseSet<unsigned> Seen;
  for (const unsigned In : Roots)
    for (const Node Each : nodesOf(Modules[In].FirstPass.value_or(In)))
      if (reaches(Each, Any) && Seen.insert(idOf(Each)).second)
        Found.push_back(Each);
  for (size_t Done = 0; Done < Found.size(); ++Done)
    if (reaches(Found[Done], Any))
      for (const Caller &Each : callersOf(Found[Done]))
        if (Seen.insert(idOf(Each.From)).second)
          Found.push_back(Each.From);
  return Found;
}

std::vector<StringRef> Graph::undecidedIn(unsigned In) const {
  std::vector<StringRef> Words;
  for (const Import &Callee : Modules[In].Of->Imports) {
    const auto Found = Definitions.find(Callee.Name);
    if (Found == Definitions.end() || Found->second.size() == 1)
      continue;
    const SmallVector<Node, 1> Tied = nearest(In, Found->second);
    if (Tied.size() > 1 && llvm::any_of(Tied, [&](Node Each) {
          return reaches(Each, MattersToCallers | FunctionEntry::WantsCallers);
        }))
      Words.push_back(Callee.Word);
  }
  return Words;
}

} // namespace cudatidy
