#include "source/Index.h"

#include "cuda/Launches.h"
#include "cuda/Library.h"
#include "cuda/Spaces.h"
#include "cuda/Steps.h"
#include "models/Runtime.h"
#include "source/Destructors.h"
#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Lex/Lexer.h"

namespace cudatidy {

const FunctionDecl &writtenForm(const FunctionDecl &Function) {
  const FunctionDecl *Pattern = Function.getTemplateInstantiationPattern();
  if (!Pattern)
    Pattern = &Function;
  const FunctionDecl *Definition = Pattern->getDefinition();
  return Definition ? *Definition : *Pattern->getCanonicalDecl();
}

const FunctionDecl &writtenAround(const FunctionDecl &Function) {
  const auto *Outer =
      dyn_cast_or_null<FunctionDecl>(Function.getParentFunctionOrMethod());
  return Outer ? writtenAround(*Outer) : writtenForm(Function);
}

static bool hasRestrictField(const RecordDecl *Class, unsigned Depth) {
  Class = Class ? Class->getDefinition() : nullptr;
  return Class && Depth < 3 &&
         llvm::any_of(
             Class->fields(),
             [&](const FieldDecl *Field) {
               return isRestrict(Field->getType()) ||
                      hasRestrictField(Field->getType()->getAsRecordDecl(),
                                       Depth + 1);
             });
}

bool hasRestrictField(QualType Type) {
  if (Type->isPointerType() || Type->isReferenceType())
    Type = Type->getPointeeType();
  return hasRestrictField(Type->getAsRecordDecl(), 0);
}

Index::Index(ASTContext &Context, const ProjectNames &Names, Preprocessor *PP,
             std::function<unsigned(const FunctionDecl &)> Elsewhere)
    : Unit(Context), Names(Names), Elsewhere(std::move(Elsewhere)),
      Macros(Context, PP) {
  const std::vector<Decl *> Scope = Context.getTraversalScope();
  if (Scope.empty())
    addContext(*Context.getTranslationUnitDecl());
  for (const Decl *Declaration : Scope) {
    if (const auto *Unit = dyn_cast<TranslationUnitDecl>(Declaration))
      addContext(*Unit);
    else
      addDeclaration(*Declaration);
  }
  IsComplete = true;
}

void Index::addContext(const DeclContext &Context) {
  for (const Decl *Declaration : Context.decls())
    addDeclaration(*Declaration);
}

void Index::addDeclaration(const Decl &Declaration) {
  if (IsComplete || Declaration.isImplicit() || isSystem(Declaration) ||
      !Seen.insert(&Declaration).second)
    return;
  if (const auto *Function = dyn_cast<FunctionDecl>(&Declaration)) {
    addFunction(*Function);
  } else if (const auto *Template =
                 dyn_cast<FunctionTemplateDecl>(&Declaration)) {
    addFunction(*Template->getTemplatedDecl());
    for (const FunctionDecl *Instance : Template->specializations())
      addFunction(*Instance);
  } else if (const auto *Template = dyn_cast<ClassTemplateDecl>(&Declaration)) {
    addDeclaration(*Template->getTemplatedDecl());
    for (const Decl *Instance : Template->specializations())
      addDeclaration(*Instance);
  } else if (const auto *Class = dyn_cast<RecordDecl>(&Declaration)) {
    if (Class->isThisDeclarationADefinition()) {
      Classes.push_back(Class);
      addContext(*Class);
    }
  } else if (const auto *Friend = dyn_cast<FriendDecl>(&Declaration)) {
    if (Friend->getFriendDecl())
      addDeclaration(*Friend->getFriendDecl());
  } else if (const auto *Variable = dyn_cast<VarDecl>(&Declaration)) {
    // Tables of kernels and global lambdas.
    Outline Ignored;
    if (!Variable->getType()->isIntegralOrEnumerationType())
      scan(Variable->getInit(), Ignored);
  } else if (isa<NamespaceDecl, LinkageSpecDecl>(Declaration)) {
    addContext(*cast<DeclContext>(&Declaration));
  }
}

void Index::addFunction(const FunctionDecl &Function) {
  if (IsComplete || !Function.doesThisDeclarationHaveABody() ||
      Function.isDefaulted() || Outlines.contains(&Function) ||
      !Function.getBody() || isSystem(Function))
    return;
  Functions.push_back(&Function);
  if (!Function.isDependentContext())
    Instances[&writtenForm(Function)].push_back(&Function);
  scanned(Function);
}

ArrayRef<const FunctionDecl *>
Index::instances(const FunctionDecl &Written) const {
  const auto Found = Instances.find(&Written);
  return Found == Instances.end() ? ArrayRef<const FunctionDecl *>()
                                  : ArrayRef(Found->second);
}

/// See cuda_tidy_python.h.
static bool isInLauncher(SourceLocation Where, const ASTContext &Context) {
  return Where.isMacroID() && Lexer::getImmediateMacroName(
                                  Where, Context.getSourceManager(),
                                  Context.getLangOpts()) == "CUDA_TIDY_TYPE_OF";
}

bool Index::isAddressTaken(const FunctionDecl &Written) {
  // `decltype(k)`, a default argument or a field's initialiser is in no body.
  return AddressTaken.contains(&Written) ||
         llvm::any_of(mentions().of(nameOf(Written)), [&](const NameUse &Each) {
           const auto *Function = dyn_cast_or_null<FunctionDecl>(Each.Named);
           return Function && isa_and_nonnull<DeclRefExpr>(Each.Use) &&
                  !Scanned.contains(Each.Use) &&
                  &writtenForm(*Function) == &Written &&
                  !isInLauncher(Each.Where, Written.getASTContext());
         });
}

const Mentions &Index::mentions() {
  if (!Named)
    Named.emplace(Unit);
  return *Named;
}

/// The variable that an assignment or increment changes, if it is named
/// outright.
static const VarDecl *assignedVariable(const Stmt &S) {
  const Expr *Target = nullptr;
  if (const auto *Binary = dyn_cast<BinaryOperator>(&S))
    Target = Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  else if (const auto *Unary = dyn_cast<UnaryOperator>(&S))
    Target = Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
  while (const auto *Element = dyn_cast_or_null<ArraySubscriptExpr>(Target)) {
    Target = Element->getBase()->IgnoreParenImpCasts();
    if (!Target->getType()->isArrayType())
      return nullptr;
  }
  const auto *Name = dyn_cast_or_null<DeclRefExpr>(Target);
  return Name && !Name->refersToEnclosingVariableOrCapture()
             ? dyn_cast<VarDecl>(Name->getDecl())
             : nullptr;
}

ArrayRef<const VarDecl *> Index::assignedIn(const Stmt &Loop) {
  if (const auto Known = Assigned.find(&Loop); Known != Assigned.end())
    return Known->second;
  llvm::SmallSetVector<const VarDecl *, 8> Found;
  const auto *For = dyn_cast<ForStmt>(&Loop);
  walk(&Loop, [&](const Stmt &S) {
    if (const VarDecl *Variable = assignedVariable(S);
        Variable && !Variable->getType()->isReferenceType())
      Found.insert(Variable);
    return !For || &S != For->getInit();
  });
  return Assigned[&Loop] = {Found.begin(), Found.end()};
}

/// The name in `f`, `&f` or `(void *)f`.
static const Expr *namedFunction(const Expr *E) {
  E = E->IgnoreParens();
  if (const auto *Cast = dyn_cast<CastExpr>(E))
    return namedFunction(Cast->getSubExpr());
  const auto *Address = dyn_cast<UnaryOperator>(E);
  return Address && Address->getOpcode() == UO_AddrOf
             ? namedFunction(Address->getSubExpr())
             : E;
}

void Index::scanCall(const CallExpr &Call, Outline &Result,
                     llvm::DenseSet<const Stmt *> &Harmless) {
  if (Call.getCallee())
    Harmless.insert(namedFunction(Call.getCallee()));
  if (launchKind(Call))
    Result.Own |= Outline::Launches;
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return;
  if (const Collective Operation = collectiveOf(Call, Names)) {
    Result.Own |= Outline::Collectives | Outline::ThreadState;
    if (Operation.waits() && Operation.Threads == GridScope)
      Result.Own |= Outline::GridBarrier;
    if (Operation.Kind == Collective::DependencyWait)
      Result.Own |= Outline::DependencyWait;
  }
  if (nameOf(*Callee) == "cudaTriggerProgrammaticLaunchCompletion")
    Result.Own |= Outline::Triggers;
  if (outermostNamespace(*Callee) == "thrust")
    Result.Own |= Outline::CallsThrust;
  if (concernsRuntime(*Callee))
    Result.Own |= Outline::Runtime;
  if (readsLaunchStatus(*Callee))
    Result.Own |= Outline::ReadsStatus;
  // The runtime's templates take a kernel of any type.
  if (nameOf(*Callee).starts_with("cuda") && isLibrary(*Callee))
    for (const Expr *Argument : Call.arguments())
      Harmless.insert(namedFunction(Argument));
  if (!Callee->hasBody() || isLibrary(*Callee)) {
    const Behaviour Does = behaviourOf(*Callee);
    if (Does == Behaviour::Unknown || Does == Behaviour::Atomic ||
        Does == Behaviour::Varying || Does == Behaviour::ActiveMask ||
        Does == Behaviour::MatrixLoad || Does == Behaviour::ReadRegister)
      Result.Own |= Outline::ThreadState;
    if (Does >= Behaviour::MatrixLoad && Does <= Behaviour::MatrixProduct)
      Result.Own |= Outline::Collectives;
    if (allocatesForDevice(*Callee))
      Result.Own |= Outline::Allocates;
    if (Does == Behaviour::AsyncCopy || isOfProtocol(stepsOf(*Callee)) ||
        mapsAddress(*Callee))
      Result.Own |= Outline::Protocol;
  }
}

static unsigned variableFeatures(const VarDecl &Variable) {
  const unsigned Local =
      isa<ParmVarDecl>(Variable) ? 0 : Outline::RestrictLocals;
  return (promisesRestrict(Variable) ? Outline::Restrict | Local : 0) |
         (groupScope(Variable.getType()) ? Outline::GroupVariables : 0);
}

static unsigned statementFeatures(const Stmt &S) {
  if (const auto *Ptx = dyn_cast<GCCAsmStmt>(&S)) {
    const std::string Text = asmText(*Ptx);
    const auto Code = parsePtx(Text);
    const Collective Operation = collectiveOf(Code);
    const bool IsProtocol = llvm::any_of(Code, [](const PtxInstruction &Each) {
      return Each.name() == "mapa" || Each.Opcode.starts_with("cp.async") ||
             isOfProtocol(stepsOf(Each));
    });
    return Outline::Assembly | Outline::ThreadState |
           (IsProtocol ? Outline::Protocol : 0) |
           (StringRef(Text).contains("launch_dependents") ? Outline::Triggers
                                                          : 0) |
           (Operation ? Outline::Collectives : 0) |
           (Operation.Kind == Collective::DependencyWait
                ? Outline::DependencyWait
                : 0);
  }
  if (const auto *Attributed = dyn_cast<AttributedStmt>(&S))
    return hasSpecificAttr<LoopHintAttr>(Attributed->getAttrs())
               ? Outline::UnrollHints
               : 0;
  return isa<RecoveryExpr>(S) ? Outline::Broken : 0;
}

void Index::scan(const Stmt *Body, Outline &Result) {
  // Names of functions that are called, or whose type is cast away.
  llvm::DenseSet<const Stmt *> Harmless;
  const auto Name = [&](const ValueDecl *Named, const Stmt &S) {
    if (const auto *Function = dyn_cast_or_null<FunctionDecl>(Named)) {
      if (isLibrary(*Function))
        return;
      Result.Callees.insert(Function);
      Result.Own |= isKernel(*Function) ? Outline::NamesKernel : 0;
      Scanned.insert(&S);
      if (isa<DeclRefExpr>(S) && !Harmless.erase(&S))
        AddressTaken.insert(&writtenForm(*Function));
    } else if (const auto *Variable = dyn_cast_or_null<VarDecl>(Named)) {
      if (memorySpace(*Variable) == MemorySpace::Shared)
        Result.Own |= Outline::SharedMemory;
      else if (!Variable->hasLocalStorage() && builtinVariable(*Variable))
        Result.Own |= Outline::ThreadState;
    }
  };
  const auto Destroy = [&](QualType Type, const Stmt &S) {
    for (const Destruction &Each : destructionsOf(Type))
      Name(Each.Destructor, S);
  };
  walk(Body, [&](const Stmt &S) {
    ++Result.Size;
    if (const auto *Reference = dyn_cast<DeclRefExpr>(&S)) {
      Name(Reference->getDecl(), S);
    } else if (const auto *Member = dyn_cast<MemberExpr>(&S)) {
      Name(Member->getMemberDecl(), S);
    } else if (const auto *Construction = dyn_cast<CXXConstructExpr>(&S)) {
      Name(Construction->getConstructor(), S);
      Destroy(Construction->getType(), S);
      Result.Own |= collectiveOf(*Construction) ? Outline::Collectives : 0;
      Result.Own |= commaInSize(*Construction) ? Outline::CommaSize : 0;
    } else if (const auto *Base = dyn_cast<CXXInheritedCtorInitExpr>(&S)) {
      Name(Base->getConstructor(), S);
    } else if (isa<CXXBindTemporaryExpr, InitListExpr>(S)) {
      Destroy(cast<Expr>(S).getType(), S);
    } else if (const auto *Call = dyn_cast<CallExpr>(&S)) {
      scanCall(*Call, Result, Harmless);
    } else if (const auto *Cast = dyn_cast<ExplicitCastExpr>(&S)) {
      const auto *Name = dyn_cast<DeclRefExpr>(namedFunction(Cast));
      if (Name && Cast->getType()->isVoidPointerType() &&
          Harmless.insert(Name).second)
        if (const auto *Function = dyn_cast<FunctionDecl>(Name->getDecl()))
          StoredUntyped.insert(&writtenForm(*Function));
    } else if (const auto *Declarations = dyn_cast<DeclStmt>(&S)) {
      for (const Decl *D : Declarations->decls()) {
        if (const auto *Variable = dyn_cast<VarDecl>(D))
          Result.Own |= variableFeatures(*Variable);
        else if (isa<RecordDecl>(D))
          addDeclaration(*D);
        Result.Own |= D->isInvalidDecl() ? Outline::Broken : 0;
      }
    } else if (const auto *Lambda = dyn_cast<LambdaExpr>(&S)) {
      // Its body is a function of its own.
      Result.Own |= Outline::Lambdas;
      addFunction(*Lambda->getCallOperator());
      Result.Callees.insert(Lambda->getCallOperator());
      if (const FunctionTemplateDecl *Generic =
              Lambda->getDependentCallOperator())
        for (const FunctionDecl *Instance : Generic->specializations()) {
          addFunction(*Instance);
          Result.Callees.insert(Instance);
        }
      for (const Expr *Capture : Lambda->capture_inits())
        scan(Capture, Result);
      return false;
    } else {
      Result.Own |= statementFeatures(S);
    }
    return true;
  });
}

Outline &Index::scanned(const FunctionDecl &Function) {
  const FunctionDecl *Definition = nullptr;
  if (!Function.hasBody(Definition) || isLibrary(*Definition))
    Definition = nullptr;
  const FunctionDecl &Key = Definition ? *Definition : Function;
  if (const auto Known = Outlines.find(&Key); Known != Outlines.end())
    return *Known->second;
  Outline &Result = *(Outlines[&Key] = std::make_unique<Outline>());
  for (const ParmVarDecl *Parameter : Key.parameters())
    Result.Own |=
        variableFeatures(*Parameter) |
        (hasRestrictField(Parameter->getType()) ? Outline::Restrict : 0);
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Key);
      Method && Method->isInstance() &&
      hasRestrictField(Method->getParent(), 0))
    Result.Own |= Outline::Restrict;
  Result.Own |= Elsewhere(Key) | (isKernel(Key) ? Outline::Kernel : 0);
  if (!Definition)
    return Result;
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      scan(Initializer->getInit(), Result);
  scan(Definition->getBody(), Result);
  return Result;
}

const Outline &Index::summary(const FunctionDecl &Function, unsigned Depth) {
  Outline &Result = scanned(Function);
  // A recursive call finds the size set, and sees the features found so far.
  if (Result.TotalSize || Depth > 200)
    return Result;
  Result.TotalSize = Result.Size + 1;
  for (const FunctionDecl *Function : Result.Callees) {
    const Outline &Callee = summary(*Function, Depth + 1);
    const unsigned Features = Callee.Own | Callee.Below;
    Result.Below |= isKernel(*Function)
                        ? Features & (Outline::Restrict | Outline::CallsOut)
                        : Features;
    if (!isKernel(*Function))
      Result.TotalSize =
          std::min(Result.TotalSize + Callee.TotalSize, 1U << 30);
  }
  return Result;
}

} // namespace cudatidy
