#include "Evidence.h"
#include "values/Origin.h"

namespace cudatidy {
namespace {

class MisalignedAccess : public Check {
public:
  using Check::Check;

private:
  static std::string needsOf(const Event &Access) {
    return ("this " + verb(Access) + " " + Twine(Access.Bytes) +
            " bytes at once, which needs an address that is a multiple of " +
            Twine(unsigned{Access.Alignment}))
        .str();
  }

  /// In bytes. Not getDeclAlign, which knows that the host gives large arrays
  /// more.
  static int64_t alignmentOf(const VarDecl &Variable) {
    return std::max<int64_t>(
               Variable.getMaxAlignment(),
               Variable.getASTContext().getTypeAlignIfKnown(
                   Variable.getType(), /*NeedsPreferredAlignment=*/false)) /
           8;
  }

  /// An array that is subscripted by the thread's index or by an input cannot
  /// be kept in registers.
  void checkLocalArrays(const Trace &Kernel) {
    llvm::SmallPtrSet<const Symbol *, 4> InMemory;
    for (const Event &E : Kernel.Events)
      if (E.Kind == Event::Local &&
          E.Value->mentions(Term::Thread | Term::Block | Term::Inputs |
                            Term::Memory))
        InMemory.insert(variableAt(E.Value));
    for (const Event &E : Kernel.Events) {
      const Symbol *Array =
          E.Kind == Event::Local ? variableAt(E.Value) : nullptr;
      const int64_t Own = namedOf(Array) && InMemory.contains(Array)
                              ? alignmentOf(*variableOf(Array))
                              : 0;
      if (Own == 0 || Own >= E.Alignment ||
          !warn(placeOf(E).first, needsOf(E) + ", but " + quoted(*Array) +
                                      " is aligned to " + Twine(Own) +
                                      "; declare it alignas(" +
                                      Twine(unsigned{E.Alignment}) + ")"))
        continue;
      noteCalls(placeOf(E).second);
      note(Array, "it cannot be kept in registers; this " + OftenWorks +
                      ", as the compiler may happen to align it further");
    }
  }

  void examine(Program &Unit) override {
    for (const ShownViolation *Found :
         violationsOf(Question::Alignment, Violation::Misaligned, Unit)) {
      const auto [Where, In] = placeToMend(*Found->First.At);
      if (!warn(Where, needsOf(*Found->First.At) +
                           "; this one is not, so the kernel fails"))
        continue;
      noteCalls(In);
      noteExecution(*this, *Found,
                    "the address of " + Found->Shown.nameOf(Found->First) +
                        " is " + Twine(Found->Offset) +
                        (Found->Offset == 1 ? " byte" : " bytes") + " past one",
                    Where);
    }
    for (const Trace *Kernel : Unit.kernelTraces())
      checkLocalArrays(*Kernel);
  }
};

} // namespace

DEFINE_CHECK(MisalignedAccess)

} // namespace cudatidy
