#include "host/HostCheck.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class MissingDeviceGuard : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  void examine(const HostState &State, Program &Unit) override {
    llvm::DenseSet<const Term *> Tensors;
    for (const Event &E : State.Of.Events) {
      if (E.Asks && E.Asks->Kind == HostCall::ChooseDevice)
        return;
      if (E.Asks && E.Asks->Kind == HostCall::TensorData)
        Tensors.insert(E.Asks->To);
      if (!E.Start ||
          llvm::none_of(State.usesOf(E), [&](const PointerUse &Use) {
            return Tensors.contains(baseOf(Use.Pointer));
          }))
        continue;
      // A caller may hold the guard.
      if (!isCalled(State.Of, Unit))
        warnAt(E, nullptr,
               "this launches on the current device, which need not be that of "
               "its "
               "tensors; declare a c10::cuda::CUDAGuard first");
      return;
    }
  }
};

} // namespace

DEFINE_CHECK(MissingDeviceGuard)

} // namespace cudatidy
