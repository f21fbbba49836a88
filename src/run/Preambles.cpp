#include "run/Preambles.h"
#include "compile/Dialect.h"
#include "compile/Files.h"
#include "parse/Frontend.h"

using namespace llvm;

namespace cudatidy {

/// Whether a precompiled header reads as its headers would in the file. It does
/// not if one of them tests the guard of a header that was open around it.
static bool fits(const Result &Built, ArrayRef<IncludeGuard> Guards,
                 ArrayRef<std::string> Avoid) {
  const auto IsTested = [&](const IncludeGuard &Open) {
    const uint64_t Macro = hashBytes(Open.Macro);
    for (auto It = lower_bound(Built.Undefined, MacroInFile(Macro, 0));
         It != Built.Undefined.end() && It->first == Macro; ++It)
      if (It->second != hashBytes(Open.File))
        return true;
    return false;
  };
  return none_of(Guards, IsTested) &&
         none_of(Built.ProjectFiles, [&](const ProjectFile &Read) {
           return is_contained(Avoid, Read.Path);
         });
}

void Preambles::add(const CompileCommand &Command, bool IsBeingEdited,
                    const std::vector<std::string> &Avoid, Continuation Then) {
  // The file's name comes last. Only a Clang command has relative paths.
  std::vector<std::string> Flags = ArrayRef(Command.CommandLine).drop_back();
  if (none_of(Flags,
              [](StringRef Flag) { return Flag.ends_with(PreludeName); }))
    Flags.push_back(Command.Directory);
  std::string Key = Cache::key(Flags);
  Node *At = &Roots[Key];
  const auto Enter = [&] {
    At->Command = &Command;
    At->Key = Key;
  };
  Enter();
  LeadingHeaders Leading = Scanner.leadingHeaders(Command, Avoid);
  for (const auto [Index, Header] : enumerate(Leading.Names)) {
    Key = Cache::key({Key, Header});
    At = &At->Children[Header];
    Enter();
    At->IsWanted |= Store.isPersistent() && Leading.OfTorch != 0 &&
                    (Index == 0 || Index + 1 == Leading.OfTorch);
  }
  At->Files.emplace_back([Then = std::move(Then),
                          Guards = std::move(Leading.Guards),
                          Avoid](const Result *Built) {
    Then(Built && fits(*Built, Guards, Avoid) ? Built : nullptr);
  });
  At->IsWanted |= IsBeingEdited;
}

/// Returns how many parses will start above this node and pass through it.
unsigned Preambles::plan(Node &At, bool IsRoot) {
  // Writing a precompiled header costs about as much as parsing it.
  constexpr unsigned WorthBuilding = 3;
  unsigned Parses = At.Files.size();
  for (auto &[Header, Child] : At.Children)
    Parses += plan(Child, /*IsRoot=*/false);
  if (Parses == 0)
    return 0;
  At.Built = Store.load(At.Key);
  if (At.Built)
    return At.Built->Precompiled.empty() ? Parses : 0;
  At.ShouldBuild = Parses >= WorthBuilding || At.IsWanted ||
                   (IsRoot && (Parses > 1 || Store.isPersistent()));
  return At.ShouldBuild ? 1 : Parses;
}

void Preambles::build(Node &At, const Result *Base,
                      const std::vector<std::string> &Headers) {
  const std::string Scratch = At.ShouldBuild ? Store.scratch() : "";
  if (Scratch.empty()) {
    proceed(At, Base, Headers);
    return;
  }
  const auto Work = [this, &At, Base, Headers, Scratch] {
    const std::string Output = joinPath(Scratch, At.Key + ".pch");
    Result Made =
        precompile(*At.Command, Headers, {true, Base, Store.home()}, Output);
    if (Made.ParseError.empty() && !Store.adopt(Output, Made))
      Made.Precompiled.clear();
    return serialize(Made);
  };
  const auto Done = [this, &At, Base, Headers](const Outcome &Ended) {
    if (Ended.How == Outcome::Finished)
      At.Built = deserialize(Ended.Text);
    if (At.Built)
      Store.store(At.Key, *At.Built);
    proceed(At, Base, Headers);
  };
  Pool.submit(UINT64_MAX, {Work, Done});
}

/// Headers are those between Base and this node.
void Preambles::proceed(Node &At, const Result *Base,
                        const std::vector<std::string> &Headers) {
  const bool IsUsable = At.Built && !At.Built->Precompiled.empty();
  if (IsUsable)
    Base = &*At.Built;
  for (const Continuation &Then : At.Files)
    Then(Base);
  for (auto &[Header, Child] : At.Children) {
    std::vector<std::string> Next =
        IsUsable ? std::vector<std::string>() : Headers;
    Next.push_back(Header);
    build(Child, Base, Next);
  }
}

void Preambles::start() {
  for (auto &[Key, Root] : Roots) {
    plan(Root, /*IsRoot=*/true);
    build(Root, nullptr, {});
  }
}

} // namespace cudatidy
