#include "apply/Architectures.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

bool isInWord(char C) { return isAlnum(C) || C == '_'; }

/// Calls Visit with what follows each occurrence of Word.
void forEachRest(ArrayRef<StringRef> Texts, StringRef Word,
                 function_ref<void(StringRef)> Visit) {
  for (const StringRef Text : Texts)
    for (size_t At = Text.find(Word); At != StringRef::npos;
         At = Text.find(Word, At + 1))
      Visit(Text.substr(At + Word.size()));
}

/// The value of a number, or of a macro that is defined as one. Else zero.
unsigned valueOf(StringRef Word, ArrayRef<StringRef> Texts) {
  unsigned Value = 0;
  if (!Word.empty() && Word.consumeInteger(10, Value))
    forEachRest(Texts, ("define " + Word).str(), [&](StringRef Rest) {
      if (!Rest.empty() && !isInWord(Rest.front()))
        Rest.ltrim(" \t(").consumeInteger(10, Value);
    });
  return Value;
}

/// The values of __CUDA_ARCH__ from which on one of its tests has another
/// outcome.
std::set<unsigned> thresholdsIn(ArrayRef<StringRef> Texts) {
  std::set<std::pair<StringRef, StringRef>> Tests;
  forEachRest(Texts, "__CUDA_ARCH__", [&](StringRef Rest) {
    Rest = Rest.ltrim(" \t)");
    const StringRef Sign =
        Rest.take_while([](char C) { return StringRef("<>=!").contains(C); });
    if (!Sign.empty())
      Tests.emplace(
          Sign, Rest.substr(Sign.size()).ltrim(" \t(").take_while(isInWord));
  });
  std::set<unsigned> Thresholds;
  for (const auto &[Sign, Word] : Tests) {
    const unsigned Value = valueOf(Word, Texts);
    if (Sign != ">" && Sign != "<=")
      Thresholds.insert(Value);
    if (Sign != "<" && Sign != ">=")
      Thresholds.insert(Value + 1);
  }
  return Thresholds;
}

} // namespace

std::vector<Pass> distinctPasses(std::vector<Pass> Built,
                                 ArrayRef<StringRef> Texts, bool Unbuilt) {
  const bool NamesArchitecture = any_of(Texts, [](StringRef Text) {
    return Text.contains("__CUDA_ARCH") || Text.contains("NV_IF_") ||
           Text.contains("NV_DISPATCH_TARGET");
  });
  // A library's macro may still tell the ends of the range apart.
  if (!NamesArchitecture && Built.size() > 3)
    Built.erase(Built.begin() + 1, Built.end() - 2);
  if (!NamesArchitecture || !Unbuilt)
    return Built;
  const std::set<unsigned> Thresholds = thresholdsIn(Texts);
  const auto OutcomeOf = [&](StringRef Arch) {
    unsigned Number = 0;
    Arch.consumeInteger(10, Number);
    return std::distance(Thresholds.begin(),
                         Thresholds.upper_bound(Number * 10));
  };
  std::set<ptrdiff_t> Covered;
  for (const Pass &Each : ArrayRef(Built).drop_back())
    Covered.insert(OutcomeOf(Each.Arch));
  for (const char *Arch :
       {"90", "80", "75", "86", "89", "87", "100", "103", "110", "120", "121",
        "70", "72", "61", "60", "62", "53", "52", "50"})
    if (Covered.insert(OutcomeOf(Arch)).second)
      Built.push_back({Pass::Device, Arch});
  forEachRest(Texts, "__CUDA_ARCH_FEAT_SM", [&](StringRef Rest) {
    const std::string Arch = Rest.take_while(isDigit).str() + "a";
    if (Arch != "a" &&
        none_of(Built, [&](const Pass &Each) { return Each.Arch == Arch; }))
      Built.push_back({Pass::Device, Arch});
  });
  return Built;
}

} // namespace cudatidy
