#include "run/Preambles.h"
#include "compile/Files.h"
#include "parse/Frontend.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cudatidy {

/// The fewest files that a layer is built for. Writing a precompiled header
/// costs about as much as parsing it.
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

/// Equal for commands that parse headers in the same way.
static std::string keyOfFlags(const CompileCommand &Command, bool WithBodies) {
  // The file's name comes last. Only a Clang command has relative paths.
  std::vector<std::string> Flags = ArrayRef(Command.CommandLine).drop_back();
  if (any_of(Flags, [](StringRef Flag) {
        return Flag.starts_with("--cuda-gpu-arch");
      }))
    Flags.push_back(Command.Directory);
  if (WithBodies)
    Flags.emplace_back("with bodies");
  return Cache::key(Flags);
}

bool Preambles::Contents::suits(const File &Each) const {
  return (Flags.empty() ? Each.IsPortable : Each.Flags == Flags) &&
         Each.Chain.canTake(Headers);
}

std::string Preambles::Contents::text() const {
  return Flags + "\n" + join(Headers, "\n");
}

void Preambles::add(const CompileCommand &Command, Needs Asked,
                    Continuation Then) {
  Sharable Headers = Scanner.headersOf(Command, Asked.Avoid);
  const bool WithBodies = Asked.HasStockChecks;
  if (WithBodies)
    Headers.keepLeadingLibraries();
  All.push_back({Command, PortableCommand(Command),
                 HeaderChain(std::move(Headers)), std::move(Asked),
                 std::move(Then), keyOfFlags(Command, WithBodies)});
  ByFlags[keyOfFlags(All.back().Split.Rest, WithBodies)].push_back(&All.back());
}

void Preambles::start() {
  for (const auto &[Key, Group] : ByFlags)
    plant(Key, /*IsPortable=*/true, Group);
}

/// Loads or builds the root layer for some files.
void Preambles::plant(const std::string &Key, bool IsPortable,
                      const Files &Group) {
  const std::string Own = Key + (IsPortable ? ".portable" : "");
  Layer &Root = Layers.emplace_back(
      Layer{{IsPortable ? "" : Key, {}}, Own, nullptr, Store.load(Own)});
  if (!Root.Built && (Group.size() > 1 || Store.isPersistent()))
    build(Root, Group);
  else
    settle(Root, Group);
}

void Preambles::start(const File &Ready, const Layer *On) {
  std::vector<const Result *> Chain;
  for (; On; On = On->Parent)
    Chain.insert(Chain.begin(), &*On->Built);
  Ready.Then(std::move(Chain));
}

/// The headers of the next layer: the one that most files can take, and then
/// those that all of these files can. Empty if no layer is worth building.
Preambles::Contents Preambles::choose(const Layer &On,
                                      const Files &Left) const {
  struct Demand {
    unsigned Files = 0;
    bool IsWanted = false;
  };
  // By the header, and the flags that it needs.
  MapVector<std::pair<StringRef, StringRef>, Demand> Demands;
  for (const File *Each : Left)
    for (const StringRef Header : Each->Chain.next({})) {
      const bool IsPortable =
          On.Flags.empty() && Each->IsPortable && Header.front() == '<';
      Demand &Own = Demands[{Header, IsPortable ? "" : StringRef(Each->Flags)}];
      ++Own.Files;
      Own.IsWanted |= Each->Asked.IsBeingEdited ||
                      (Store.isPersistent() && rankInTorch(Header) != 0);
    }
  Demands.remove_if([](const auto &Each) {
    return Each.second.Files < WorthBuilding && !Each.second.IsWanted;
  });
  if (Demands.empty())
    return {};
  const auto [First, Flags] =
      max_element(Demands, [](const auto &A, const auto &B) {
        return std::pair(rankInTorch(A.first.first), A.second.Files) <
               std::pair(rankInTorch(B.first.first), B.second.Files);
      })->first;
  Contents Next{Flags.str(), {First.str()}};
  std::vector<std::string> &Headers = Next.Headers;
  // Any file with PyTorch's largest header can use a layer of that alone.
  if (rankInTorch(First) > 1)
    return Next;
  Files Takers = Left;
  erase_if(Takers, [&](File *Each) { return !Next.suits(*Each); });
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
    // Keep project headers out of a layer of libraries, so that it survives
    // their edits.
    for (const StringRef Header : Takers.front()->Chain.next(Headers))
      if (Counts[Header] == Takers.size() &&
          (First.front() == '"' || Header.front() == '<') &&
          (!IsForTorchAlone || rankInTorch(Header) != 0))
        Headers.push_back(Header.str());
  }
  return Next;
}

std::vector<std::string> &Preambles::childrenOf(const Layer &Parent) {
  const auto [It, IsNew] = Children.try_emplace(Parent.Key);
  if (IsNew)
    It->second = Store.load(Parent.Key + ".layers").value_or(Result()).Layers;
  return It->second;
}

Preambles::Layer &Preambles::layer(const Layer &Parent, Contents Own) {
  const std::string Key = Cache::key({Parent.Key, Own.text()});
  Layer &New =
      Layers.emplace_back(Layer{std::move(Own), Key, &Parent, Store.load(Key)});
  if (New.Built && New.Built->lacksAnyOf(Repairs.all()) &&
      !Parent.Built->lacksAnyOf(Repairs.all()))
    New.Built.reset();
  return New;
}

/// Distributes a layer's files among its children. Those from earlier runs come
/// first, so that one edited file finds the layers that it shared with the
/// others.
void Preambles::spread(const Layer &On, Files Left) {
  const auto Take = [&](const Contents &Next) {
    Files Takers, Rest;
    for (File *Each : Left)
      (Next.suits(*Each) ? Takers : Rest).push_back(Each);
    Left = std::move(Rest);
    return Takers;
  };
  for (const std::string &Text : std::vector(childrenOf(On))) {
    const auto [Flags, Lines] = StringRef(Text).split('\n');
    const auto Names = split(Lines, '\n');
    const Contents Next{Flags.str(), {Names.begin(), Names.end()}};
    if (any_of(Left, [&](File *Each) { return Next.suits(*Each); }))
      if (const Layer &Old = layer(On, Next); Old.Built)
        settle(Old, Take(Next));
  }
  for (Contents Next; !(Next = choose(On, Left)).Headers.empty();) {
    Layer &New = layer(On, Next);
    if (New.Built)
      settle(New, Take(Next));
    else
      build(New, Take(Next));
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
    Result Made = precompile(First.Command, New.Flags.empty(), New.Headers,
                             {!First.Asked.HasStockChecks, Base, Store.home()},
                             Repairs.all(), Output);
    if (Made.ParseError.empty() && !Store.adopt(Output, Made))
      Made.Precompiled.clear();
    return serialize(Made);
  };
  const auto Done = [this, &New, Takers,
                     Tried = Repairs.all().size()](const Outcome &Ended) {
    if (Ended.How == Outcome::Finished)
      New.Built = deserialize(Ended.Text);
    if (New.Built)
      Repairs.learn(New.Built->Repairs);
    const auto IsUntried = [&](const Repair &Each) {
      return is_contained(Repairs.all().drop_front(Tried), Each);
    };
    if (New.Built && any_of(New.Built->Repairs, IsUntried)) {
      New.Built.reset();
      return build(New, Takers);
    }
    if (New.Built)
      Store.store(New.Key, *New.Built);
    if (New.Built && New.Parent) {
      constexpr size_t MaxChildren = 200;
      std::vector<std::string> &Known = childrenOf(*New.Parent);
      if (!is_contained(Known, New.text()))
        Known.push_back(New.text());
      Result List;
      List.Layers = ArrayRef(Known).take_back(MaxChildren);
      Store.store(New.Parent->Key + ".layers", List);
    }
    settle(New, Takers);
  };
  Pool.submit(UINT64_MAX, {Work, Done});
}

bool Preambles::isChangedBy(const Layer &On, const File &Taker) {
  const auto [Known, IsNew] = Changed.try_emplace(On.Key + Taker.Flags);
  if (IsNew && On.Built && On.Flags.empty())
    Known->second = Taker.Split.changes(*On.Built, [&](StringRef Path) {
      const auto [Entry, IsFirst] = Existing.try_emplace(Path);
      return IsFirst ? Entry->second = sourceFiles()->exists(Path)
                     : Entry->second;
    });
  return Known->second;
}

/// Moves the files that can use a layer on to it, and the others back to its
/// parent.
void Preambles::settle(const Layer &On, const Files &Takers) {
  Files Fitting, Others;
  std::map<std::string, Files> Rootless;
  for (File *Each : Takers) {
    if (isChangedBy(On, *Each)) {
      Each->IsPortable = false;
      (On.Parent ? Others : Rootless[Each->Flags]).push_back(Each);
      continue;
    }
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
  for (const auto &[Key, Group] : Rootless)
    plant(Key, /*IsPortable=*/false, Group);
}

} // namespace cudatidy
