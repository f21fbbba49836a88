#include "host/StreamChoice.h"

#include "cuda/Spaces.h"
#include "models/Runtime.h"
#include "source/Uses.h"
#include "source/Walk.h"
#include "tracer/Program.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

/// Also a class that converts to one, as at::cuda::CUDAStream does.
static bool holdsStream(QualType Type) {
  Type = Type.getNonReferenceType();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return isStream(Type);
  return llvm::any_of(Class->methods(), [](const CXXMethodDecl *Each) {
    const auto *Conversion = dyn_cast<CXXConversionDecl>(Each);
    return Conversion && !Conversion->isExplicit() &&
           isStream(Each->getReturnType());
  });
}

const VarDecl *onlyStreamOf(const FunctionDecl &Function) {
  SmallVector<const VarDecl *> All(Function.parameters());
  bool IsNested = false;
  forEachVariable(
      Function.getBody(), [&](const VarDecl &Local, const DeclStmt &In) {
        All.push_back(&Local);
        IsNested |= holdsStream(Local.getType()) &&
                    !llvm::is_contained(Function.getBody()->children(), &In);
      });
  llvm::erase_if(
      All, [](const VarDecl *Each) { return !holdsStream(Each->getType()); });
  return All.size() == 1 && !IsNested && !nameOf(*All.front()).empty()
             ? All.front()
             : nullptr;
}

static StringRef calleeName(const Stmt *S) {
  const auto *Call = dyn_cast_or_null<CallExpr>(S);
  return Call && Call->getDirectCallee() ? nameOf(*Call->getDirectCallee())
                                         : "";
}

bool mayBeCurrentStream(const VarDecl &Stream) {
  bool IsCurrent = isa<ParmVarDecl>(Stream);
  forEach<CallExpr>(Stream.getInit(), [&](const CallExpr &Call) {
    IsCurrent |= calleeName(&Call) == "getCurrentCUDAStream";
  });
  return IsCurrent;
}

/// Whether a statement runs whenever the function gets past it. The `do` of a
/// macro that checks a status does not count, and nor does its `if`'s test.
static bool isUnconditional(const Stmt *S, const Uses &In) {
  for (const Stmt *Around; (Around = In.parent(*S)); S = Around)
    if (const auto *If = dyn_cast<IfStmt>(Around);
        If ? If->getCond()->IgnoreParens() != S && If->getInit() != S
           : isa<AbstractConditionalOperator, LambdaExpr>(Around) ||
                 !isa<Expr, DeclStmt, CompoundStmt, DoStmt>(Around))
      return false;
  return true;
}

/// Whether the variable is given one stream, on every way to a call, and that
/// stream is not destroyed before.
static bool existsAt(const VarDecl &Stream, const CallExpr &Call) {
  const ASTContext &Context = Stream.getASTContext();
  const Uses In(*cast<FunctionDecl>(Stream.getDeclContext()));
  const auto IsEarlier = [&](SourceLocation Where) {
    return Context.getSourceManager().isBeforeInTranslationUnit(
        Where, Call.getBeginLoc());
  };
  const Expr *Initial = Stream.getInit();
  unsigned Values =
      isa<ParmVarDecl>(Stream) ||
      (Initial && !Initial->isEvaluatable(Context) && Stream.hasLocalStorage());
  for (const DeclRefExpr *Use : In.references(Stream)) {
    const bool IsRead = In.verdict(*Use, ConstTarget::Variable) == Uses::Reads;
    if (!IsRead && !(IsEarlier(Use->getLocation()) && isUnconditional(Use, In)))
      return false;
    Values += !IsRead;
    if (IsRead && IsEarlier(Use->getLocation()) &&
        calleeName(In.parent(*In.parent(*Use))).contains("Destroy"))
      return false;
  }
  return Values == 1 && IsEarlier(Stream.getLocation());
}

/// The values that the trace has for a variable's stream.
static SmallVector<const Term *> valuesOf(const VarDecl &Stream,
                                          const Trace &Host) {
  SmallVector<const Term *> Values;
  const auto Passes = [&](const Symbol *Site) {
    return Site && !Site->IsStored && mentions(stmtOf(Site), Stream);
  };
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(&Stream))
    Values.push_back(
        Host.Frames.front().Arguments[Parameter->getFunctionScopeIndex()]);
  for (const Event &E : Host.Events)
    if (streamOf(E) && !isOmitted(streamOf(E)) && isOwnCode(*E.In) &&
        Passes(E.Asks ? E.Asks->StreamText : E.Site))
      Values.push_back(streamOf(E));
  for (const Frame &Call : Host.Frames)
    if (const auto *Site = dyn_cast_or_null<CallExpr>(stmtOf(Call.Call)))
      for (const auto [Text, Value] :
           llvm::zip(Site->arguments(), Call.Arguments))
        if (!isa<CXXOperatorCallExpr>(Site) && isStream(Text->getType()) &&
            mentions(Text, Stream))
          Values.push_back(Value);
  return Values;
}

bool suitsWork(const VarDecl &Stream, const Event &Work, const CallExpr &Call,
               const HostState &State) {
  if (!existsAt(Stream, Call))
    return false;
  const SmallVector<const Term *> Own = valuesOf(Stream, State.Of);
  const auto SharesMemory = [&](const Event &Other) {
    return llvm::any_of(State.usesOf(Other), [&](const PointerUse &Theirs) {
      return llvm::any_of(State.usesOf(Work), [&](const PointerUse &Ours) {
        return baseOf(Ours.Pointer) == baseOf(Theirs.Pointer);
      });
    });
  };
  // Looks from the work in one direction, as far as the host's next wait.
  const auto KeepsOrder = [&](const auto &Events) {
    for (const Event &Other : Events) {
      const HostCall *Asks = Other.Asks;
      if (Asks && Asks->Kind == HostCall::Wait && !Asks->Handle) {
        if (!Asks->Stream || llvm::is_contained(Own, Asks->Stream))
          return true;
        if (Asks->Stream->isConst(0))
          return false;
      }
      const Term *Theirs = streamOf(Other);
      if (!Theirs || llvm::is_contained(Own, Theirs) || !SharesMemory(Other))
        continue;
      const bool CanFollow = isOmitted(Theirs) && (!Asks || Asks->StreamText);
      const bool IsDone = &Other < &Work && Asks &&
                          Asks->Kind == HostCall::Copy && !Asks->IsAsync;
      if (!CanFollow && !IsDone)
        return false;
    }
    return true;
  };
  const ArrayRef<Event> All = State.Of.Events;
  const size_t At = &Work - All.begin();
  return KeepsOrder(llvm::reverse(All.take_front(At))) &&
         KeepsOrder(All.drop_front(At + 1));
}

Fix passStream(StringRef Stream, const CallExpr &Call, const FunctionDecl *In) {
  const auto *Launch = dyn_cast<CUDAKernelCallExpr>(&Call);
  const CallExpr &List = Launch ? *Launch->getConfig() : Call;
  const auto First =
      llvm::find_if(List.arguments(), llvm::IsaPred<CXXDefaultArgExpr>);
  const SourceLocation End = List.getRParenLoc();
  if (First == List.arg_end() || First == List.arg_begin() || End.isMacroID() ||
      (!Launch && !isStream((*First)->getType())) ||
      (In && isLambdaCallOperator(In) &&
       cast<CXXMethodDecl>(In)->getParent()->getLambdaCaptureDefault() ==
           LCD_None))
    return {};
  const bool LacksBytes = Launch && First - List.arg_begin() == 2;
  return {FixItHint::CreateInsertion(End, (LacksBytes ? ", 0, " : ", ") +
                                              Stream.str())};
}

} // namespace cudatidy
