#include "Evidence.h"

namespace cudatidy {
namespace {

class UninitializedShared : public Check {
public:
  using Check::Check;

private:
  void report(const ShownViolation &Found) {
    const Event &Read = *Found.First.At;
    const auto [Where, In] = placeToMend(Read);
    const std::string Array = nameOfMemory(Read.Value, "shared memory");
    if (!warn(
            Where,
            "this " + verb(Read) + " " +
                (Found.IsUntouched ? Array + " before any thread has written it"
                                   : "an element of " + Array +
                                         " that no thread has written") +
                "; shared memory starts with whatever an earlier kernel left"))
      return;
    noteCalls(In);
    noteExecution(*this, Found,
                  Found.Shown.nameOf(Found.First) + " " + verb(Read).str() +
                      " it unwritten",
                  Where);
    note(placeToMend(*Found.Use).first, "the value gets to global memory here");
  }

  void examine(Program &Unit) override {
    for (const ShownViolation *Found :
         violationsOf(Question::SharedRaces, Violation::UnwrittenRead, Unit))
      report(*Found);
  }
};

} // namespace

DEFINE_CHECK(UninitializedShared)

} // namespace cudatidy
