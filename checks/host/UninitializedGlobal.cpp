#include "analysis/host/FreshMemory.h"
#include "host/HostCheck.h"
#include "host/Names.h"

namespace cudatidy {
namespace {

class UninitializedGlobal : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  void examine(const HostState &State, Program &Unit) override {
    for (const FreshRead &Each : findFreshReads(State, Unit)) {
      const Event &By = *Each.By;
      const std::string Name = nameOfBuffer(Each.Pointer, {&By}, State);
      const StringRef Does = Each.Kind == FreshRead::Polls     ? " polls "
                             : Each.Kind == FreshRead::Updates ? " updates "
                                                               : " reads ";
      if (!warnAt(By, Each.Allocation,
                  (By.Start ? quoted(*By.Start->Kernel) : nameOfCall(By)) +
                      Does + Name + " before anything has written it; " +
                      (Each.Kind == FreshRead::Reads ? "fill it first"
                       : Each.Allocation->Asks->IsOwned
                           ? "make it with zeros"
                           : "clear it with cudaMemset")))
        continue;
      if (Each.Access)
        note(whereItIs(*Each.Access), "the kernel" + Does + "it here");
      note(whereItIs(*Each.Allocation),
           "it is allocated here, and may hold what an earlier allocation "
           "has left");
    }
  }
};

} // namespace

DEFINE_CHECK(UninitializedGlobal)

} // namespace cudatidy
