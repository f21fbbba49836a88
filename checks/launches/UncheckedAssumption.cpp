#include "Check.h"
#include "analysis/Assumptions.h"
#include "fixes/Assertions.h"
#include "source/Uses.h"
#include "values/Origin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace cudatidy {
namespace {

class UncheckedAssumption : public Check {
public:
  using Check::Check;

private:
  static std::string grouped(int64_t Number) {
    return llvm::formatv("{0:N}", Number);
  }

  static std::string limitOf(const Assumption &Found) {
    const std::string Limit = grouped(Found.Limit);
    switch (Found.Kind) {
    case Assumption::GridSize:
      return Limit + " blocks in " + "xyz"[Found.Axis];
    case Assumption::Threads:
      return Limit + " threads in a block";
    case Assumption::LaunchBounds:
      return "the " + Limit + " threads of the kernel's __launch_bounds__";
    case Assumption::BlockDepth:
      return Limit + " threads in z";
    default:
      return Limit + " bytes of dynamic shared memory";
    }
  }

  static std::string messageOf(const Assumption &Found, StringRef Subject) {
    const std::string Once =
        " once '" + Found.Name + "' exceeds " + grouped(Found.Greatest);
    switch (Found.Kind) {
    case Assumption::Array:
      return Subject.str() + " overruns " + quoted(*Found.Object) + Once;
    case Assumption::Coverage:
      return Subject.str() + " leaves items out" + Once +
             ", as the kernel does not loop";
    case Assumption::Cooperative:
      return "this cooperative launch is refused once it has more blocks than "
             "the GPU holds at once";
    default:
      return Subject.str() + " is refused" +
             (Found.Name.empty() ? " once it has more than "
                                 : Once + ", which takes more than ") +
             limitOf(Found);
    }
  }

  /// Whether a size has at the launch the value that it had on entry.
  static bool isSteady(const Term *Size, const Uses &In) {
    return !anyTerm(Size, [&](const Term *T) {
      const auto *Parameter =
          T->parameter() ? variableOf(T->symbol()) : nullptr;
      return Parameter ? !In.onlyReads(*Parameter, ConstTarget::Variable) &&
                             !Parameter->getType()
                                  .getNonReferenceType()
                                  ->isRecordType()
                       : T->is(Op::Load) && T->version() != 0;
    });
  }

  Fix checkBefore(const Event &Started, ArrayRef<Assumption> All) {
    const FunctionDecl &Host = *functionOf(Started.In->Function);
    if (Started.In->Caller || !Macros ||
        unit().index().instances(writtenForm(Host)).size() > 1)
      return {};
    const Uses In(Host);
    const Stmt *Launch = stmtOf(Started.Site);
    while (isa_and_nonnull<Expr>(In.parent(*Launch)))
      Launch = In.parent(*Launch);
    SmallVector<std::string> Tests;
    for (const Assumption &Each : All) {
      if (!Each.Size || Each.Kind == Assumption::Cooperative ||
          !isSteady(Each.Size, In))
        return {};
      Tests.push_back((Each.Size->Kind > Op::Shl && !Each.Size->is(Op::Div)
                           ? "(" + Each.Name + ")"
                           : Each.Name) +
                      " <= " + std::to_string(Each.Greatest));
    }
    return isa_and_nonnull<CompoundStmt>(In.parent(*Launch))
               ? insertCheck(*Launch, Host, llvm::join(Tests, " && "), *Macros)
               : Fix();
  }

  void noteCause(const Assumption &Found) {
    if (Found.Site)
      note(Found.Site, Found.Kind == Assumption::Array
                           ? "the access is here"
                           : "each thread takes its one item here");
  }

  void examine(Program &Unit) override {
    for (const auto &[Started, All] : findAssumptions(Unit)) {
      if (!Started) {
        for (const Assumption &Each : All)
          warn(beginOf(Each.Site),
               messageOf(Each, "this") + "; nothing checks that");
        continue;
      }
      if (!warn(beginOf(Started->Site), messageOf(All.front(), "this launch") +
                                            "; nothing checks that"))
        continue;
      Unit.linkage().askAbout(*Started);
      for (const Assumption &Each : All) {
        if (&Each != &All.front())
          note(Started->Site, "besides, " + messageOf(Each, "it"));
        noteCause(Each);
      }
      if (const Fix Edits = checkBefore(*Started, All); !Edits.empty())
        note(beginOf(Started->Site), "check it before the launch", Edits);
    }
  }
};

} // namespace

DEFINE_CHECK(UncheckedAssumption)

} // namespace cudatidy
