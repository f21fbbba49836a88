#include "project/Architectures.h"
#include "project/Words.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace cudatidy {
namespace {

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

/// What the tests of the architecture in some files can tell apart.
class ArchitectureTests {
public:
  explicit ArchitectureTests(ArrayRef<StringRef> Texts) {
    std::set<std::pair<StringRef, StringRef>> Comparisons;
    for (const StringRef Text : Texts) {
      HasOthers |= Text.contains("NV_IF_") || Text.contains("PTX_ARCH") ||
                   Text.contains("NV_DISPATCH_TARGET");
      for (size_t At = Text.find(Macro); At != StringRef::npos;
           At = Text.find(Macro, At + 1))
        add(Text.slice(Text.rfind('\n', At) + 1, At),
            Text.substr(At + Macro.size()), Comparisons);
    }
    for (const auto &[Sign, Word] : Comparisons) {
      const unsigned Value = valueOf(Word, Texts);
      HasOthers |= Value == 0 && Word != "0";
      if (Sign != ">" && Sign != "<=")
        Thresholds.insert(Value);
      if (Sign != "<" && Sign != ">=")
        Thresholds.insert(Value + 1);
    }
  }

  /// How many thresholds of plain comparisons an architecture has reached.
  ptrdiff_t outcomeOf(StringRef Arch) const {
    unsigned Number = 0;
    Arch.consumeInteger(10, Number);
    return std::distance(Thresholds.begin(),
                         Thresholds.upper_bound(Number * 10));
  }

  /// Whether there is any mention, and any but `__CUDA_ARCH__ < 800` and
  /// `defined(__CUDA_ARCH__)`, which may then tell all architectures apart.
  bool HasAny = false, HasOthers = false;

private:
  static constexpr StringLiteral Macro = "__CUDA_ARCH";

  void add(StringRef Before, StringRef After,
           std::set<std::pair<StringRef, StringRef>> &Comparisons) {
    Before = Before.trim(" \t(");
    if (Before.contains("//") || Before.ends_with("/*") ||
        Before.starts_with("*") || After.starts_with("_LIST__"))
      return;
    HasAny = true;
    const bool IsNumber = After.consume_front("__");
    if (IsNumber && (Before.ends_with("defined") || Before.ends_with("def")))
      return;
    After = After.ltrim(" \t)");
    const StringRef Sign =
        After.take_while([](char C) { return StringRef("<>=!").contains(C); });
    After = After.substr(Sign.size()).ltrim(" \t(");
    const StringRef Word = After.take_while(isInWord);
    After = After.substr(Word.size()).ltrim(" \t");
    if (IsNumber && !Sign.empty() && After.find_first_of("+-*") != 0)
      Comparisons.emplace(Sign, Word);
    else
      HasOthers = true;
  }

  /// The values of __CUDA_ARCH__ from which on a test has another outcome.
  std::set<unsigned> Thresholds;
};

} // namespace

std::vector<Pass> distinctPasses(std::vector<Pass> Built,
                                 ArrayRef<StringRef> Texts, bool Unbuilt) {
  const ArchitectureTests Tests(Texts);
  const bool NamesArchitecture = Tests.HasAny || Tests.HasOthers;
  // A library's macro may still tell the ends of the range apart.
  if (!NamesArchitecture && Built.size() > 3)
    Built.erase(Built.begin() + 1, Built.end() - 2);
  if (!NamesArchitecture || !Unbuilt)
    return Built;
  std::set<ptrdiff_t> Covered;
  for (const Pass &Each : ArrayRef(Built).drop_back())
    Covered.insert(Tests.outcomeOf(Each.Arch));
  for (const char *Arch :
       {"90", "80", "75", "86", "89", "87", "100", "103", "110", "120", "121",
        "70", "72", "61", "60", "62", "53", "52", "50"})
    if (Covered.insert(Tests.outcomeOf(Arch)).second)
      Built.push_back({Pass::Device, Arch});
  forEachRest(Texts, "__CUDA_ARCH_FEAT_SM", [&](StringRef Rest) {
    const std::string Arch = Rest.take_while(isDigit).str() + "a";
    if (Arch != "a" &&
        none_of(Built, [&](const Pass &Each) { return Each.Arch == Arch; }))
      Built.push_back({Pass::Device, Arch});
  });
  return Built;
}

std::vector<Pass> otherDevicePasses(ArrayRef<Pass> Built,
                                    ArrayRef<StringRef> Texts) {
  const ArchitectureTests Tests(Texts);
  std::set<ptrdiff_t> Covered = {Tests.outcomeOf(Built.front().Arch)};
  std::vector<Pass> Others;
  for (const Pass &Each : Built.drop_front().drop_back())
    if (Covered.insert(Tests.outcomeOf(Each.Arch)).second || Tests.HasOthers)
      Others.push_back(Each);
  return Others;
}

} // namespace cudatidy
