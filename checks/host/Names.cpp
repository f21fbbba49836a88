#include "host/Names.h"

#include "analysis/host/Queues.h"
#include "cuda/Spaces.h"
#include "ir/Spell.h"
#include "values/Origin.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

static std::string inQuotes(const Expr &Written) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  PrintingPolicy Policy{LangOptions()};
  Policy.SuppressImplicitBase = true;
  Written.printPretty(Out, nullptr, Policy);
  return "'" + Text + "'";
}

/// `cells` in `&cells[i]`, `cells + n` or `cells.data()`; null for no variable
/// or field. An element that is itself a pointer stays whole.
static const Expr *rootOf(const Expr *E) {
  E = E->IgnoreUnlessSpelledInSource()->IgnoreParenCasts();
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return rootOf(Unary->getSubExpr());
  if (const auto *Sum = dyn_cast<BinaryOperator>(E))
    return rootOf(Sum->getLHS());
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E);
      Element && !E->getType()->isPointerType())
    return rootOf(Element->getBase());
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E))
    return rootOf(Call->getImplicitObjectArgument());
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return Call->getNumArgs() ? rootOf(Call->getArg(0)) : nullptr;
  return isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr>(E) ? E : nullptr;
}

static const Expr *exprOf(const Symbol *Text) {
  return Text && !Text->IsStored ? dyn_cast<Expr>(stmtOf(Text)) : nullptr;
}

static const Expr *textOf(const Term *Base, const Moment &By,
                          const HostState &State) {
  const auto Gives = [&](const Term *Value) {
    return Value && baseOf(State.timeline().valueAt(Value, By)) == Base;
  };
  if (By->Asks)
    return exprOf(Gives(By->Asks->To)     ? By->Asks->ToText
                  : Gives(By->Asks->From) ? By->Asks->FromText
                                          : nullptr);
  if (!By->Start)
    return exprOf(By->Site);
  if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(stmtOf(By->Site)))
    for (const auto [Written, Value] :
         llvm::zip(Launch->arguments(), By->Start->Arguments))
      if (Gives(Value))
        return Written;
  return nullptr;
}

std::string nameOfBuffer(const Term *Pointer, const Moment &By,
                         const HostState &State, StringRef Otherwise) {
  const Term *Base = baseOf(Pointer);
  const Event *Made = State.allocationOf(Base);
  const Expr *Own = textOf(Base, By, State),
             *Allocated = Made ? exprOf(Made->Asks->ToText) : nullptr;
  // A wrapper's name for it says less than its caller's.
  for (const Expr *Text : {isOwnCode(*By->In) ? Own : nullptr,
                           Made && isOwnCode(*Made->In) ? Allocated : nullptr})
    if (const Expr *Root = Text ? rootOf(Text) : nullptr)
      return inQuotes(*Root);
  if (const Symbol *Variable = variableAt(Base))
    return "'" + Variable->name() + "'";
  if (const std::optional<std::string> Name = spell(Base))
    return "'" + *Name + "'";
  const Expr *Root = Own ? rootOf(Own) : nullptr;
  return Root ? inQuotes(*Root) : Otherwise.str();
}

std::string nameOfStream(const Moment &Work, const HostState &State) {
  const Term *Stream = streamAt(Work, State);
  if (Stream->is(Op::Const))
    return Stream->isConst(1) ? "the default stream" : "the per-thread stream";
  const Expr *Text = Work->Asks ? exprOf(Work->Asks->StreamText) : nullptr;
  if (const auto *Launch = dyn_cast<CUDAKernelCallExpr>(stmtOf(Work->Site));
      Launch && Launch->getConfig()->getNumArgs() > 3)
    Text = Launch->getConfig()->getArg(3);
  const Event *Made = State.Named.creationOf(Stream);
  if (Made && (!Text || (!isOwnCode(*Work->In) && isOwnCode(*Made->In))))
    Text = rootOf(exprOf(Made->Asks->HandleText));
  if (const std::optional<std::string> Name = spell(Stream); Name && !Text)
    return "the stream '" + *Name + "'";
  return Text ? "the stream " + inQuotes(*Text->IgnoreUnlessSpelledInSource())
              : "another stream";
}

std::string nameOfEvent(const Event &Call) {
  return inQuotes(
      *exprOf(Call.Asks->HandleText)->IgnoreUnlessSpelledInSource());
}

std::string nameOfCall(const Event &Call) {
  const auto *Site = dyn_cast<CallExpr>(stmtOf(Call.Site));
  if (!Site || !Site->getDirectCallee())
    return "this call";
  StringRef Name = nameOf(*Site->getDirectCallee());
  for (const StringRef Suffix : {"_ptsz", "_ptds", "_v2"})
    Name.consume_back(Suffix);
  return ("'" + Name + "'").str();
}

} // namespace cudatidy
