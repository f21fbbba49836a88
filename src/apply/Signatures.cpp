#include "apply/Signatures.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include <map>

using namespace llvm;

namespace cudatidy {
namespace {

/// A declaration as one pass sees it.
struct Site {
  const SurveyPair *In;
  const Signature *Before, *After;

  uint64_t droppedRestricts() const {
    return Before->Restricts & ~After->Restricts;
  }
  bool isChanged() const {
    return Before->Type != After->Type || droppedRestricts() != 0;
  }
  bool isDefinedInUnit() const {
    return any_of(In->Before->Seen.Signatures, [&](const Signature &Each) {
      return Each.IsDefinition && Each.At.Value == Before->At.Value;
    });
  }
};

/// Whether another unit may mean the same function by its name. Two units that
/// both define main, or any other function that is not inline, are never
/// linked.
bool mayLink(const Site &Changed, const SurveyPair &Other) {
  return Changed.In->MainFile == Other.MainFile ||
         (Changed.Before->IsExternal &&
          none_of(Changed.In->Before->Seen.Strong, [&](uint64_t Each) {
            return binary_search(Other.Before->Seen.Strong, Each);
          }));
}

/// Why two declarations of one name cannot stand together, or nothing.
StringRef conflictOf(const Site &Changed, const Site &Other) {
  const bool IsOtherUnit = Changed.In->MainFile != Other.In->MainFile;
  StringRef Reason;
  if (Changed.Before->At.Value != Other.Before->At.Value) {
    if (Changed.After->At.Value == Other.After->At.Value)
      Reason = "has the new signature already";
  } else if ((Other.Before->Type == Changed.Before->Type &&
              Other.After->Type != Changed.After->Type) ||
             (Other.After->Restricts & Changed.droppedRestricts()) != 0) {
    // Each unit may have a template or an inline function of its own.
    if (!IsOtherUnit || !Changed.isDefinedInUnit() || !Other.isDefinedInUnit())
      Reason = "would keep the old signature";
  }
  return !Reason.empty() && (!IsOtherUnit || Other.Before->IsExternal) &&
                 mayLink(Changed, *Other.In)
             ? Reason
             : "";
}

using Strays = std::vector<std::pair<const SurveyPair *, const Mark *>>;

/// By name, the mentions that no pass which reads their file can explain.
StringMap<Strays> straysOf(ArrayRef<SurveyPair> Passes) {
  std::map<std::pair<StringRef, StringRef>, Strays> ByFile;
  for (const SurveyPair &Pass : Passes)
    for (const Mark &Each : Pass.Before->Seen.Strays)
      ByFile[{Each.File, Each.Text}].emplace_back(&Pass, &Each);
  StringMap<Strays> ByName;
  for (const auto &[Key, Found] : ByFile) {
    const StringRef File = Key.first;
    const size_t Readers = count_if(Passes, [&](const SurveyPair &Pass) {
      return any_of(Pass.Before->ProjectFiles,
                    [&](const ProjectFile &Each) { return Each.Path == File; });
    });
    if (Found.size() >= Readers)
      append_range(ByName[Key.second], Found);
  }
  return ByName;
}

std::optional<SignatureFault>
faultOf(const Site &Changed, ArrayRef<Site> Namesakes, const Strays &Mentions) {
  for (const Site &Other : Namesakes)
    if (const StringRef Reason = conflictOf(Changed, Other); !Reason.empty())
      return SignatureFault{*Changed.Before, Other.Before->At, Reason};
  for (const auto &[Pass, Where] : Mentions)
    if (mayLink(Changed, *Pass))
      return SignatureFault{
          *Changed.Before, *Where,
          "names the function in a string, or in code that is not compiled"};
  return std::nullopt;
}

} // namespace

std::vector<SignatureFault> findSignatureFaults(ArrayRef<SurveyPair> Passes) {
  std::map<StringRef, std::vector<Site>> ByName;
  for (const SurveyPair &Pass : Passes)
    for (const Signature &Before : Pass.Before->Seen.Signatures) {
      // One macro may declare several functions at one place.
      const auto IsSame = [&](const Signature &Each) {
        return Each.At.Offset == Before.At.Offset &&
               Each.At.File == Before.At.File && Each.At.Text == Before.At.Text;
      };
      const ArrayRef<Signature> All = Pass.After->Signatures;
      const auto *After = find_if(All, [&](const Signature &Each) {
        return IsSame(Each) && Each.Type == Before.Type;
      });
      if (After == All.end())
        After = find_if(All, IsSame);
      ByName[Before.At.Text].push_back(
          {&Pass, &Before, After == All.end() ? &Before : After});
    }
  const StringMap<Strays> Mentions = straysOf(Passes);
  std::vector<SignatureFault> Faults;
  for (const auto &[Name, Sites] : ByName) {
    const Strays OfName = Mentions.lookup(Name);
    for (const Site &Each : Sites)
      if (auto Fault =
              Each.isChanged() ? faultOf(Each, Sites, OfName) : std::nullopt)
        Faults.push_back(std::move(*Fault));
  }
  return Faults;
}

} // namespace cudatidy
