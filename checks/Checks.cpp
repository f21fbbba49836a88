#include "Checks.h"

#include "Check.h"
#include "clang-tidy/ClangTidyModule.h"

namespace cudatidy {

#define CHECK(Class, Name, OnByDefault, Worst, Summary, FixTitle)              \
  DECLARE_CHECK(Class);
#include "Checks.def"

ArrayRef<CheckInfo> allChecks() {
  static const CheckInfo All[] = {
#define CHECK(Class, Name, OnByDefault, Worst, Summary, FixTitle)              \
  {Name, OnByDefault, FindingClass::Worst, Summary, FixTitle},
#include "Checks.def"
  };
  return All;
}

StringRef className(FindingClass Class) {
  return Class == FindingClass::Fault    ? "fault"
         : Class == FindingClass::Hazard ? "hazard"
                                         : "advice";
}

FindingClass classOf(StringRef Check, ArrayRef<StringRef> Texts) {
  const auto *Info = llvm::find_if(
      allChecks(), [&](const CheckInfo &Each) { return Each.Name == Check; });
  if (Info == allChecks().end())
    return FindingClass::Hazard;
  const auto Says = [&](StringRef Phrase) {
    return llvm::any_of(Texts,
                        [&](StringRef Text) { return Text.contains(Phrase); });
  };
  return std::max(Info->Class, Says(IsAdvised) ? FindingClass::Advice
                               : Says(OftenWorks) || Says(NothingChecks) ||
                                       Says(NothingLaunches)
                                   ? FindingClass::Hazard
                                   : FindingClass::Fault);
}

void registerChecks(tidy::ClangTidyCheckFactories &Factories) {
#define CHECK(Class, Name, OnByDefault, Worst, Summary, FixTitle)              \
  Factories.registerCheckFactory(Name, create##Class);
#include "Checks.def"
}

void expectProofOfFixes() { Check::FixesAreProved = true; }

} // namespace cudatidy
