#include "run/Preambles.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "parse/Frontend.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudatidy {

/// Writing a precompiled header costs about as much as parsing it.
constexpr unsigned WorthBuilding = 3;

/// Higher for PyTorch's larger headers, and zero for all others. They take so
/// long to parse that they come first, and are precompiled even for one file.
static unsigned rankInTorch(StringRef Header) {
  if (!Header.starts_with("<") || !isOfTorch(Header.drop_front()))
    return 0;
  if (Header == "<torch/extension.h>")
    return 3;
  return Header.starts_with("<torch/") ? 2 : 1;
}

void Preambles::add(const CompileCommand &Command, Needs Asked,
                    Continuation Then) {
  // The file's name comes last. Only a Clang command has relative paths.
  std::vector<std::string> Flags = ArrayRef(Command.CommandLine).drop_back();
  if (none_of(Flags,
              [](StringRef Flag) { return Flag.ends_with(PreludeName); }))
    Flags.push_back(Command.Directory);
  Sharable Headers = Scanner.headersOf(Command, Asked.Avoid);
  if (Asked.HasStockChecks) {
    Flags.emplace_back("with bodies");
    Headers.keepLeadingLibraries();
  }
  All.push_back({Command, HeaderChain(std::move(Headers)), std::move(Asked),
                 std::move(Then)});
  ByFlags[Cache::key(Flags)].push_back(&All.back());
}

void Preambles::start() {
  for (const auto &[Key, Group] : ByFlags) {
    Layer &Root = Layers.emplace_back(Layer{Key, nullptr, {}, Store.load(Key)});
    if (!Root.Built && (Group.size() > 1 || Store.isPersistent()))
      build(Root, Group);
    else
      settle(Root, Group);
  }
}

void Preambles::start(const File &Ready, const Layer *On) {
  std::vector<const Result *> Chain;
  for (; On; On = On->Parent)
    Chain.insert(Chain.begin(), &*On->Built);
  Ready.Then(std::move(Chain));
}

/// The headers of the next layer: the one that most files can take, and then
/// those that all of these files can. Empty if no layer is worth building.
std::vector<std::string> Preambles::choose(const Files &Left) const {
  struct Demand {
    unsigned Files = 0;
    bool IsWanted = false;
  };
  MapVector<StringRef, Demand> Demands;
  for (const File *Each : Left)
    for (const StringRef Header : Each->Chain.next({})) {
      ++Demands[Header].Files;
      Demands[Header].IsWanted |=
          Each->Asked.IsBeingEdited ||
          (Store.isPersistent() && rankInTorch(Header) != 0);
    }
  Demands.remove_if([](const auto &Each) {
    return Each.second.Files < WorthBuilding && !Each.second.IsWanted;
  });
  if (Demands.empty())
    return {};
  const StringRef First =
      max_element(Demands, [](const auto &A, const auto &B) {
        return std::pair(rankInTorch(A.first), A.second.Files) <
               std::pair(rankInTorch(B.first), B.second.Files);
      })->first;
  std::vector<std::string> Headers = {First.str()};
  // Any file with PyTorch's largest header can use a layer of that alone.
  if (rankInTorch(First) > 1)
    return Headers;
  Files Takers = Left;
  erase_if(Takers, [&](File *Each) { return !Each->Chain.canTake(Headers); });
  const bool IsForTorchAlone =
      Takers.size() < WorthBuilding &&
      none_of(
          Takers, [](const File *Each) { return Each->Asked.IsBeingEdited; });
  for (size_t Before = 0; Before != Headers.size();) {
    Before = Headers.size();
    StringMap<unsigned> Counts;
    for (const File *Each : Takers)
      for (const StringRef Header : Each->Chain.next(Headers))
        ++Counts[Header];
    // A layer of libraries outlives the edits of the project's headers.
    for (const StringRef Header : Takers.front()->Chain.next(Headers))
      if (Counts[Header] == Takers.size() &&
          (First.front() == '"' || Header.front() == '<') &&
          (!IsForTorchAlone || rankInTorch(Header) != 0))
        Headers.push_back(Header.str());
  }
  return Headers;
}

std::vector<std::string> &Preambles::childrenOf(const Layer &Parent) {
  const auto [It, IsNew] = Children.try_emplace(Parent.Key);
  if (IsNew)
    It->second = Store.load(Parent.Key + ".layers").value_or(Result()).Layers;
  return It->second;
}

Preambles::Layer &Preambles::layer(const Layer &Parent,
                                   std::vector<std::string> Headers) {
  const std::string Key = Cache::key({Parent.Key, join(Headers, "\n")});
  return Layers.emplace_back(
      Layer{Key, &Parent, std::move(Headers), Store.load(Key)});
}

/// Hands the files on a layer to its children: first to those of earlier runs,
/// so that one edited file finds the layers that it shared with the others.
void Preambles::spread(const Layer &On, Files Left) {
  const auto Take = [&](ArrayRef<std::string> Headers) {
    Files Takers, Rest;
    for (File *Each : Left)
      (Each->Chain.canTake(Headers) ? Takers : Rest).push_back(Each);
    Left = std::move(Rest);
    return Takers;
  };
  for (const std::string &Lines : std::vector(childrenOf(On))) {
    const auto Names = split(Lines, '\n');
    const std::vector<std::string> Headers(Names.begin(), Names.end());
    if (any_of(Left, [&](File *Each) { return Each->Chain.canTake(Headers); }))
      if (const Layer &Old = layer(On, Headers); Old.Built)
        settle(Old, Take(Headers));
  }
  for (std::vector<std::string> Headers; !(Headers = choose(Left)).empty();) {
    Layer &New = layer(On, Headers);
    if (New.Built)
      settle(New, Take(Headers));
    else
      build(New, Take(Headers));
  }
  for (const File *Each : Left)
    start(*Each, &On);
}

void Preambles::build(Layer &New, const Files &Takers) {
  const std::string Scratch = Store.scratch();
  if (Scratch.empty()) {
    settle(New, Takers);
    return;
  }
  const std::string Output = joinPath(Scratch, utostr(++Builds) + ".pch");
  const auto Work = [this, &New, &First = *Takers.front(), Output] {
    const Result *Base = New.Parent ? &*New.Parent->Built : nullptr;
    Result Made =
        precompile(First.Command, New.Headers,
                   {!First.Asked.HasStockChecks, Base, Store.home()}, Output);
    if (Made.ParseError.empty() && !Store.adopt(Output, Made))
      Made.Precompiled.clear();
    return serialize(Made);
  };
  const auto Done = [this, &New, Takers](const Outcome &Ended) {
    if (Ended.How == Outcome::Finished)
      New.Built = deserialize(Ended.Text);
    if (New.Built)
      Store.store(New.Key, *New.Built);
    if (New.Built && New.Parent) {
      constexpr size_t MaxChildren = 200;
      std::vector<std::string> &Known = childrenOf(*New.Parent);
      if (!is_contained(Known, join(New.Headers, "\n")))
        Known.push_back(join(New.Headers, "\n"));
      Result List;
      List.Layers = ArrayRef(Known).take_back(MaxChildren);
      Store.store(New.Parent->Key + ".layers", List);
    }
    settle(New, Takers);
  };
  Pool.submit(UINT64_MAX, {Work, Done});
}

/// Moves the files that a layer fits on to it, and the others back.
void Preambles::settle(const Layer &On, const Files &Takers) {
  Files Fitting, Others;
  for (File *Each : Takers) {
    const auto IsAvoided = [&](const ProjectFile &Read) {
      return Each->Asked.HasStockChecks ||
             is_contained(Each->Asked.Avoid, Read.Path);
    };
    if (!On.Built || any_of(On.Built->ProjectFiles, IsAvoided) ||
        (!On.Parent && On.Built->Precompiled.empty()))
      start(*Each, On.Parent);
    else
      (Each->Chain.take(On.Headers, *On.Built) ? Fitting : Others)
          .push_back(Each);
  }
  if (!Fitting.empty())
    spread(On, Fitting);
  if (!Others.empty())
    spread(*On.Parent, Others);
}

} // namespace cudatidy
