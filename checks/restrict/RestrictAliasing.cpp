#include "Check.h"
#include "analysis/Aliasing.h"
#include "fixes/Qualifiers.h"
#include "source/Uses.h"

namespace cudatidy {
namespace {

class RestrictAliasing : public Check {
public:
  using Check::Check;

private:
  /// Both qualifiers must go, since either alone makes the promise.
  static Fix dropPromise(ArrayRef<const ValueDecl *> Pair, Index &Functions) {
    Fix Result;
    for (const ValueDecl *Declaration : Pair) {
      if (!promisesRestrict(*Declaration))
        continue;
      if (!isRestrict(Declaration->getType()))
        return {};
      const Fix Edits =
          dropRestrict(*cast<DeclaratorDecl>(Declaration), Functions);
      if (Edits.empty())
        return {};
      llvm::append_range(Result, Edits);
    }
    return Result;
  }

  void report(const Promise &Made, const Alias &Found, Program &Unit) {
    const ValueDecl *First = declOf(Made.Channels[Found.First].Declaration);
    const ValueDecl *Second = declOf(Made.Channels[Found.Second].Declaration);
    const StringRef What = Found.Kind == Alias::SamePointer ? "the same object"
                           : Found.Kind == Alias::OverlappingSlices
                               ? "overlapping parts of one buffer"
                               : "an array and one of its elements";
    const bool AreLocals = isa<DeclStmt>(stmtOf(Made.Site));
    if (!warn(AreLocals ? Second->getLocation() : beginOf(Made.Site),
              quoted(*First) + " and " + quoted(*Second) +
                  (AreLocals ? "" : " of " + quoted(*functionOf(Made.Maker))) +
                  (Found.IsConditional ? " can refer to " : " refer to ") +
                  What + ", which is written through " +
                  quoted(*declOf(Made.Channels[Found.Written].Declaration)) +
                  "; that breaks the promise of restrict, so the result is "
                  "undefined"))
      return;
    for (const Promise *Inner = Made.Inner; Inner; Inner = Inner->Inner)
      note(beginOf(Inner->Site), "they are handed on here");
    for (const ValueDecl *Declaration : {First, Second})
      note(Declaration->getLocation(),
           quoted(*Declaration) + " is declared " +
               (isRestrict(Declaration->getType()) ? "restrict here"
                : promisesRestrict(*Declaration)
                    ? "here, and nvcc's --restrict makes it restrict"
                    : "here"));
    if (const Fix Drop = dropPromise({First, Second}, Unit.index());
        !Drop.empty())
      note((isRestrict(First->getType()) ? First : Second)->getLocation(),
           "drop restrict if the overlap is intended", Drop);
  }

  void examine(Program &Unit) override {
    for (const Trace *Code : Unit.promiseTraces())
      for (const Promise *Made : Code->Promises)
        // Each instance of a template would find the same again.
        if (isa<DeclStmt>(stmtOf(Made->Site)) ||
            !hasWarned(beginOf(Made->Site)))
          for (const Alias &Found : findAliases(*Made, Unit))
            report(*Made, Found, Unit);
  }
};

} // namespace

DEFINE_CHECK(RestrictAliasing)

} // namespace cudatidy
