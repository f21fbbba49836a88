#include "Check.h"
#include "Checks.h"
#include "analysis/Aliasing.h"
#include "fixes/Qualifiers.h"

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

  void noteDeclaration(const Symbol &Pointer) {
    note(&Pointer, quoted(Pointer) + " is declared " +
                       (Pointer.is(Symbol::RestrictByType) ? "restrict here"
                        : Pointer.is(Symbol::Restrict)
                            ? "here, and nvcc's --restrict makes it restrict"
                            : "here"));
  }

  void report(const Promise &Made, const Alias &Found, Program &Unit) {
    const Symbol &First = *Made.Channels[Found.First].Declaration;
    const Symbol &Second = *Made.Channels[Found.Second].Declaration;
    const StringRef What = Found.Kind == Alias::SamePointer ? "the same object"
                           : Found.Kind == Alias::OverlappingSlices
                               ? "overlapping parts of one buffer"
                               : "an array and one of its elements";
    const bool AreLocals = isa<DeclStmt>(stmtOf(Made.Site));
    if (!warn(Unit.symbols().locate(AreLocals ? &Second : Made.Site),
              quoted(First) + " and " + quoted(Second) +
                  (AreLocals ? "" : " of " + quoted(*Made.Maker)) +
                  (Found.IsConditional ? " can refer to " : " refer to ") +
                  What + ", which is written through " +
                  quoted(*Made.Channels[Found.Written].Declaration) +
                  "; that breaks the promise of restrict, so the result is "
                  "undefined"))
      return;
    if (Made.Override)
      note(Made.Override,
           "the virtual call can go to '" + Made.Override->fullName() + "'");
    for (const Promise *Inner = Made.Inner; Inner; Inner = Inner->Inner)
      note(Inner->Site, "they are handed on here");
    noteDeclaration(First);
    noteDeclaration(Second);
    note(Unit.symbols().locate(AreLocals ? &Second : Made.Site),
         Found.Races && !Found.IsConditional
             ? "a thread touches an element that another one writes, so the "
               "result changes from run to run"
             : "this " + OftenWorks.str() +
                   ", until the compiler moves a load across a store");
    if (Made.Maker->IsStored)
      return;
    if (const Fix Drop =
            dropPromise({declOf(&First), declOf(&Second)}, Unit.index());
        !Drop.empty())
      note(declOf(First.is(Symbol::RestrictByType) ? &First : &Second)
               ->getLocation(),
           "drop restrict if the overlap is intended", Drop);
  }

  bool examinesPlainFiles() const override { return true; }

  void examine(Program &Unit) override {
    const auto BodyOf = [&](const Symbol &Maker) { return Unit.bodyOf(Maker); };
    for (const Trace *Code : Unit.promiseTraces())
      for (const Promise *Made : Code->Promises)
        // Each instance of a template would find the same again.
        if ((isa<DeclStmt>(stmtOf(Made->Site)) ||
             !hasWarned(beginOf(Made->Site))) &&
            (Made->Maker->IsStored || !Unit.linkage().isPlain()))
          for (const Alias &Found : findAliases(*Made, Unit.terms(), BodyOf))
            report(*Made, Found, Unit);
  }
};

} // namespace

DEFINE_CHECK(RestrictAliasing)

} // namespace cudatidy
