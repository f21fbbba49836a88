#include "Checks.h"

#include "Check.h"
#include "clang-tidy/ClangTidyModule.h"

namespace cudatidy {

#define CHECK(Class, Name, OnByDefault, Summary) DECLARE_CHECK(Class);
#include "Checks.def"

ArrayRef<CheckInfo> allChecks() {
  static const CheckInfo All[] = {
#define CHECK(Class, Name, OnByDefault, Summary) {Name, OnByDefault, Summary},
#include "Checks.def"
  };
  return All;
}

void registerChecks(tidy::ClangTidyCheckFactories &Factories) {
#define CHECK(Class, Name, OnByDefault, Summary)                               \
  Factories.registerCheckFactory(Name, create##Class);
#include "Checks.def"
}

void expectProofOfFixes() { Check::FixesAreProved = true; }

} // namespace cudatidy
