#include "host/HostCheck.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class NoncontiguousTensor : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  void examine(const HostState &State, Program &Unit) override {
    llvm::DenseMap<const Term *, const Event *> Data;
    llvm::DenseSet<const Term *> Checked;
    for (const Event &E : State.Of.Events) {
      if (E.Asks && E.Asks->Kind == HostCall::TensorData)
        Data[E.Asks->To] = &E;
      if (E.Asks && E.Asks->Kind == HostCall::TensorLayout)
        Checked.insert(E.Asks->Handle);
      // A function of the project that we did not follow may check it.
      const auto *Call =
          E.Kind == Event::OpaqueRead || E.Kind == Event::OpaqueWrite
              ? dyn_cast<CallExpr>(stmtOf(E.Site))
              : nullptr;
      const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
      if (Callee &&
          (!isLibrary(*Callee) || nameOf(*Callee).contains("Contiguous")))
        Checked.insert(E.Value);
    }
    for (const Event &E : State.Of.Events)
      for (const PointerUse &Use :
           E.Start ? State.usesOf(E) : ArrayRef<PointerUse>()) {
        const Event *Taken = Data.lookup(baseOf(Use.Pointer));
        const Term *Tensor = Taken ? Taken->Asks->Handle : nullptr;
        const Symbol *Parameter =
            Tensor ? (Tensor->is(Op::Load) ? Tensor->A : Tensor)->parameter()
                   : nullptr;
        if (Parameter && !Checked.contains(Tensor) &&
            !Checked.contains(Tensor->A) &&
            !(Use.By && Use.By->Value == baseOf(Use.By->Value)) &&
            !isCalled(State.Of, Unit) &&
            warnAt(*Taken, Taken,
                   "the kernel indexes " + quoted(*Parameter) +
                       " as if it were dense, but it may be a view; check "
                       "is_contiguous(), or call contiguous()"))
          note(E.Site, "the kernel is launched here");
      }
  }
};

} // namespace

DEFINE_CHECK(NoncontiguousTensor)

} // namespace cudatidy
