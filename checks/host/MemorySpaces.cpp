#include "host/HostCheck.h"
#include "host/Names.h"
#include "source/Walk.h"
#include "values/Origin.h"
#include "clang/AST/ASTLambda.h"

namespace cudatidy {
namespace {

/// An object with an operator new of its own may lie in managed memory.
bool mayBeManaged(const CXXRecordDecl &Class) {
  const DeclarationName New =
      Class.getASTContext().DeclarationNames.getCXXOperatorName(OO_New);
  return !Class.lookup(New).empty() ||
         llvm::any_of(Class.bases(), [](const CXXBaseSpecifier &Base) {
           const CXXRecordDecl *Each = Base.getType()->getAsCXXRecordDecl();
           return Each && Each->hasDefinition() &&
                  mayBeManaged(*Each->getDefinition());
         });
}

bool hasVtable(QualType Type) {
  const CXXRecordDecl *Class =
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl();
  return Class && Class->hasDefinition() && Class->isPolymorphic();
}

bool isVirtualCall(const Event &E) {
  const auto *Call = dyn_cast<CXXMemberCallExpr>(stmtOf(E.Site));
  const CXXMethodDecl *Method = Call ? Call->getMethodDecl() : nullptr;
  return Method && Method->isVirtual() &&
         !Method->getDevirtualizedMethod(Call->getImplicitObjectArgument(),
                                         /*IsAppleKext=*/false);
}

class MemorySpaces : public HostCheck {
public:
  using HostCheck::HostCheck;

private:
  void checkArguments(const Event &Started, const HostState &State) {
    const auto *Method = dyn_cast<CXXMethodDecl>(functionOf(State.Of.Function));
    for (const PointerUse &Use : State.usesOf(Started)) {
      const Term *Base = baseOf(Use.Pointer);
      const HostMemory Memory = State.memoryOf(Use.Pointer);
      const bool IsThis = Base->is(Op::Input) && !Base->symbol() && Method &&
                          !mayBeManaged(*Method->getParent());
      if (!IsThis && !isPageable(Memory) && Memory != HostMemory::DeviceSymbol)
        continue;
      if (!isFollowed(Use, Started, State.Pool) ||
          (Use.By && hasWarned(beginOf(Use.By->Site))))
        continue;
      const std::string Message =
          Memory == HostMemory::DeviceSymbol
              ? "the kernel gets the host's address of a device variable; "
                "get the device's with cudaGetSymbolAddress"
              : (Started.Start || Started.Behind ? "the kernel"
                                                 : nameOfCall(Started)) +
                    " gets a pointer to " +
                    (IsThis ? "the host's 'this'" : describe(Memory).str()) +
                    ", which the GPU cannot reach without HMM or ATS";
      const Event *Made = State.allocationOf(Base);
      if (!warnAt(Started, Made ? Made : Use.By, Message))
        continue;
      if (Use.By)
        note(Use.By->Site, "the kernel uses it here");
      noteOrigin(Use.Pointer, State);
    }
  }

  /// Copied has the memory into which the host has put objects with a vtable.
  void
  checkVirtualCalls(const Event &Started, const HostState &State, Program &Unit,
                    const llvm::DenseMap<const Term *, const Event *> &Copied) {
    if (!Started.Start->Kernel)
      return;
    for (const ParmVarDecl *Parameter :
         functionOf(Started.Start->Kernel)->parameters())
      if (hasVtable(Parameter->getType()))
        warnAt(Started, &Started,
               "the kernel gets " + quoted(*Parameter) +
                   " with the host's vtable, so a virtual call on it fails; "
                   "that " +
                   OftenWorks +
                   " only where the compiler sees the call's target");
    const Trace *Kernel = Copied.empty() ? nullptr : kernelOf(Started, Unit);
    const LaunchContext Context = ownContext(Started);
    InHostTerms Bound(Context, State.Pool);
    for (const Event &E :
         Kernel ? ArrayRef(Kernel->Events) : ArrayRef<Event>()) {
      const Event *Copy =
          E.Value && E.Kind <= Event::OpaqueWrite && isVirtualCall(E)
              ? Copied.lookup(baseOf(Bound(baseOf(E.Value))))
              : nullptr;
      if (Copy &&
          warnAt(Started, Copy,
                 "the kernel makes a virtual call on an object with the host's "
                 "vtable; construct the object in a kernel")) {
        note(E.Site, "the call is here");
        note(Copy->Site, "the object comes from the host here");
      }
    }
  }

  void checkDirection(const Event &Copy, const HostState &State) {
    const int64_t Kind =
        Copy.Asks->Flags ? Copy.Asks->Flags->constant().value_or(-1) : -1;
    for (const bool IsSource : {false, true}) {
      const Term *Pointer = IsSource ? Copy.Asks->From : Copy.Asks->To;
      const HostMemory Memory =
          Pointer ? State.memoryOf(Pointer) : HostMemory::Unknown;
      if (!contradicts(Kind, IsSource, Memory))
        continue;
      const Twine Side = IsSource ? "source" : "target";
      if (Memory == HostMemory::DeviceSymbol
              ? warnAt(Copy, &Copy,
                       "the " + Side +
                           " is the host's address of a device variable; use " +
                           (IsSource ? "cudaMemcpyFromSymbol"
                                     : "cudaMemcpyToSymbol"))
              : warnAt(Copy, State.allocationOf(Pointer),
                       "the copy's kind says that its " + Side + " is on the " +
                           (isPageable(Memory) ? "device" : "host") +
                           ", but it is " + describe(Memory)))
        noteOrigin(Pointer, State);
    }
  }

  void examine(const HostState &State, Program &Unit) override {
    llvm::DenseMap<const Term *, const Event *> Copied;
    for (const Event &E : State.Of.Events) {
      if (E.Start) {
        checkArguments(E, State);
        checkVirtualCalls(E, State, Unit, Copied);
      } else if (E.Asks && E.Asks->Kind == HostCall::Run) {
        checkArguments(E, State);
      } else if (E.Asks && E.Asks->Kind == HostCall::Copy) {
        checkDirection(E, State);
        if (E.Asks->To && E.Asks->FromText &&
            isPageable(State.memoryOf(E.Asks->From)) &&
            hasVtable(cast<Expr>(stmtOf(E.Asks->FromText))
                          ->IgnoreParenCasts()
                          ->getType()
                          ->getPointeeType()))
          Copied[baseOf(E.Asks->To)] = &E;
      } else if (E.Kind == Event::Write &&
                 isa<CXXConstructExpr>(stmtOf(E.Site)) &&
                 hasVtable(cast<Expr>(stmtOf(E.Site))->getType())) {
        Copied[baseOf(E.Value)] = &E;
      } else if (!E.Asks && !State.usesOf(E).empty() &&
                 State.memoryOf(E.Value) == HostMemory::Device &&
                 warnAt(
                     E, State.allocationOf(E.Value),
                     Twine("the host ") +
                         (State.usesOf(E).front().Writes ? "writes" : "reads") +
                         " device memory, which ends in a segmentation fault; "
                         "copy it with cudaMemcpy")) {
        noteOrigin(E.Value, State);
      }
    }
  }

  /// These need no launch in sight, as they cannot run on the host.
  void checkLambdas(const CXXMethodDecl &Method) {
    forEach<LambdaExpr>(Method.getBody(), [&](const LambdaExpr &Lambda) {
      if (!runsOnlyOnDevice(*Lambda.getCallOperator()) ||
          llvm::none_of(Lambda.captures(), [](const LambdaCapture &Each) {
            return Each.getCaptureKind() == LCK_This;
          }))
        return;
      bool IsFirst = true;
      forEach<MemberExpr>(Lambda.getBody(), [&](const MemberExpr &Member) {
        if (isa<FieldDecl>(Member.getMemberDecl()) &&
            isa<CXXThisExpr>(Member.getBase()->IgnoreParenImpCasts()) &&
            std::exchange(IsFirst, false))
          warn(
              Member.getBeginLoc(),
              "the device lambda reads " + quoted(*Member.getMemberDecl()) +
                  " through the host's 'this', which the GPU cannot reach "
                  "without HMM or ATS; copy it to a local, or capture '*this'");
      });
    });
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : writtenFunctions(Unit))
      if (const auto *Method = dyn_cast<CXXMethodDecl>(Function);
          Method && Unit.index().outline(*Method).has(Outline::Lambdas) &&
          !runsOnDevice(*Method) && !isLambdaCallOperator(Method) &&
          !mayBeManaged(*Method->getParent()))
        checkLambdas(*Method);
    HostCheck::examine(Unit);
  }
};

} // namespace

DEFINE_CHECK(MemorySpaces)

} // namespace cudatidy
