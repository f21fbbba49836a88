#include "tracer/Program.h"

#include "cuda/Spaces.h"
#include "ir/Verify.h"
#include "source/Gaps.h"
#include "source/StandIns.h"
#include "tracer/Tracer.h"
#include "values/Binding.h"
#include "values/Uniformity.h"
#include "clang/AST/ASTLambda.h"
#include "clang/Lex/Preprocessor.h"

namespace cudatidy {

/// How many wrappers a promise is handed up through.
constexpr unsigned MaxNesting = 40;

Program::Program(ASTContext &Context, ProjectNames Names, Preprocessor *PP,
                 LinkSetup Setup)
    : Context(Context), Names(std::move(Names)), PP(PP),
      Links(std::move(Setup), Pool),
      Functions(Context, this->Names, PP,
                [this](const FunctionDecl &Function) {
                  return Links.featuresOf(Function);
                }),
      Named(Context, Links.linker()), Folded(Context, Named, Pool) {
  takeGaps(); // Those of an earlier unit, which an editor never asks for.
}

Program::~Program() = default;

bool isOwnCode(const Frame &In) {
  const Frame *Root = &In;
  while (Root->Caller)
    Root = Root->Caller;
  return functionOf(Root->Function)->Encloses(functionOf(In.Function));
}

const Trace *Program::keep(const FunctionDecl &Function, BlockShape Shape,
                           Trace::Details Detail, bool IsCalled) {
  auto Result = std::make_unique<Trace>();
  Result->Function = Named.of(&Function);
  Result->Shape = Shape;
  Result->Detail = Detail;
  Result->IsCalled = IsCalled;
  Result->IsTemplate = Function.isDependentContext();
  ++Nesting;
  Tracer(*this, *Result).run();
  --Nesting;
  if (const StringRef Broken = verifiesItself() ? verify(*Result) : "";
      !Broken.empty())
    llvm::report_fatal_error("in the trace of " +
                             Twine(Function.getNameAsString()) + ", " + Broken);
  if (Detail == Trace::Sketch)
    Result->Events = std::vector<Event>();
  return Storage.emplace_back(std::move(Result)).get();
}

const Trace *Program::trace(const FunctionDecl &Function, bool IsSketch) {
  const FunctionDecl *Definition = nullptr;
  if (!Function.hasBody(Definition) || isLibrary(*Definition))
    return nullptr;
  auto &Made = IsSketch ? Sketches : Plain;
  if (const auto Known = Made.find(Definition); Known != Made.end())
    return Known->second;
  if (Nesting > MaxNesting) {
    noteGap(*Definition, Limit::CallDepth);
    return nullptr;
  }
  Made[Definition] = nullptr;
  const Trace *Result =
      keep(*Definition, {}, IsSketch ? Trace::Sketch : Trace::Usual);
  return Made[Definition] = Result;
}

const Trace *Program::callTrace(const FunctionDecl &Function) {
  // Host code is traced in full anyway, for its launches.
  return trace(Function, /*IsSketch=*/runsOnDevice(Function));
}

const Trace *Program::exportedTrace(const FunctionDecl &Function) {
  return PP && PP->isMacroDefined("__CUDACC_RDC__") && runsOnDevice(Function) &&
                 !isKernel(Function)
             ? keep(Function, {}, Trace::Usual, /*IsCalled=*/true)
             : nullptr;
}

/// Null for a function whose body meets no promise.
const Trace *Program::promiseTrace(const FunctionDecl &Function) {
  const Outline &Summary = Functions.outline(Function);
  return Summary.has(Outline::RestrictLocals) ||
                 Summary.Below & Outline::Restrict
             ? callTrace(Function)
             : nullptr;
}

const Trace *Program::bodyOf(const Symbol &Maker) {
  if (Maker.IsStored)
    return Links.linker()->bodyOf(Maker);
  if (!functionOf(&Maker)->hasBody())
    Links.askForBodyOf(*functionOf(&Maker));
  return trace(*functionOf(&Maker));
}

std::vector<const Trace *> Program::promiseTraces() {
  return traces(
      [this](const FunctionDecl &Function) { return promiseTrace(Function); });
}

/// A constant, or a value that a branch on the path has found equal to one.
static std::optional<int64_t> knownValue(const Term *Value, const Guard *Path) {
  for (; Path && !Value->is(Op::Const); Path = Path->Outer)
    if (const Term *Test = Path->Condition;
        Test->is(Op::Eq) && Test->A == Value)
      Value = Test->B;
  return Value->constant();
}

BlockShape Program::shapeOf(const FunctionDecl &Kernel) {
  BlockShape Shape;
  if (const unsigned Bound = launchBound(Kernel))
    Shape.Limit = Bound;
  const ArrayRef<const Event *> Starts = launchesOf(Kernel);
  for (unsigned Axis = 0; Axis < 3 && !Starts.empty(); ++Axis) {
    const auto SizeAt = [&](const Event *Started) {
      return knownValue(Started->Start->Block[Axis], Started->Path).value_or(0);
    };
    const int64_t Size = SizeAt(Starts.front());
    if (Size > 0 && Size <= 1024 &&
        llvm::all_of(Starts,
                     [&](const Event *Other) { return SizeAt(Other) == Size; }))
      Shape.Size[Axis] = Size;
  }
  // Such a launch is refused, and so says nothing of the kernel's blocks.
  if (std::max(Shape.Size[0], 1U) * std::max(Shape.Size[1], 1U) *
          std::max(Shape.Size[2], 1U) >
      1024)
    Shape.Size = {};
  if (Shape.isKnown())
    Shape.Limit =
        std::min(Shape.Size[0] * Shape.Size[1] * Shape.Size[2], 1024U);
  return Shape;
}

const Trace &Program::launchedTrace(const FunctionDecl &Function) {
  if (const Trace *Known = Launched.lookup(&Function))
    return *Known;
  const BlockShape Shape =
      isKernel(Function) ? shapeOf(Function) : BlockShape();
  const bool Informative =
      Shape.Limit != BlockShape().Limit || Shape.Size != BlockShape().Size;
  const Trace *Result = Informative ? nullptr : trace(Function);
  if (!Result)
    Result = keep(Function, Shape, Trace::Usual);
  Launched[&Function] = Result;
  return *Result;
}

bool Program::isAnalysed(const FunctionDecl &Function) {
  if (Function.isInvalidDecl() ||
      Functions.outline(Function).has(Outline::Broken)) {
    noteGap(Function, Limit::Broken);
    return false;
  }
  if (!Function.isDependentContext())
    return true;
  if (isLambdaCallOperator(&Function))
    if (const auto *Parent =
            dyn_cast<FunctionDecl>(Function.getParent()->getParent()))
      if (Parent->isDependentContext())
        return isAnalysed(*Parent);
  if (!Functions.instances(Function).empty())
    return false;
  if (isKernel(Function))
    noteGap(Function, standIn(Function) ? Limit::StandIn : Limit::NoInstance);
  return true;
}

static bool isOnlyDeclared(StringRef Name, const Mentions &All) {
  return llvm::all_of(All.of(Name),
                      [](const NameUse &Each) { return Each.IsDeclaration; });
}

bool Program::isCalledOnlyInDroppedCode(const FunctionDecl &Function) {
  const StringRef Name = nameOf(Function);
  return !isKernel(Function) && !Name.empty() &&
         isOnlyDeclared(Name, Functions.mentions()) &&
         Functions.mentions().unexplained(Name) == Mention::Call;
}

bool Program::isHostVariant(const Trace &Code) const {
  const auto TestsArchitecture = [&](const Symbol *Function) {
    const Stmt *Body =
        Function->IsStored ? nullptr : functionOf(Function)->getBody();
    const SourceManager &Sources = Context.getSourceManager();
    return Body && Lexer::getSourceText(
                       Sources.getExpansionRange(Body->getSourceRange()),
                       Sources, Context.getLangOpts())
                       .contains("__CUDA_ARCH__");
  };
  return PP && !PP->isMacroDefined("__CUDA_ARCH__") &&
         (TestsArchitecture(Code.Function) ||
          llvm::any_of(Code.Followed, TestsArchitecture));
}

bool Program::hasPerThreadStreams() const {
  return PP && PP->isMacroDefined("CUDA_API_PER_THREAD_DEFAULT_STREAM");
}

bool Program::isNeverLaunched(const FunctionDecl &Kernel) {
  const StringRef Name = nameOf(Kernel);
  return isKernel(Kernel) && !Kernel.isExternallyVisible() &&
         Context.getSourceManager().isInMainFile(Kernel.getLocation()) &&
         isOnlyDeclared(Name, Functions.mentions()) && !Kernel.isReferenced() &&
         Functions.mentions().unexplained(Name) == Mention::None;
}

/// A kernel that is named, as by a launch in another template, gets none: what
/// that launch allows would be unknown.
const FunctionDecl *Program::standIn(const FunctionDecl &Kernel) {
  if (!PP || !isKernel(Kernel) || !Kernel.isDependentContext())
    return nullptr;
  const auto [Entry, IsNew] = StandIns.try_emplace(&Kernel);
  if (IsNew &&
      Functions.outline(Kernel).reaches(Outline::SharedMemory |
                                        Outline::Collectives) &&
      isOnlyDeclared(nameOf(Kernel), Functions.mentions()))
    Entry->second = standInFor(Kernel, *PP);
  return Entry->second;
}

std::vector<const Trace *> Program::runnableTraces(unsigned Features) {
  std::vector<const Trace *> Result = deviceTraces(Features);
  for (const Trace *&Code : Result)
    if (const FunctionDecl *Instance = standIn(*functionOf(Code->Function)))
      Code = &launchedTrace(*Instance);
  return Result;
}

std::vector<const Trace *> Program::kernelTraces(unsigned Features) {
  std::vector<const Trace *> Result;
  for (const FunctionDecl *Function : Functions.functions())
    if (isKernel(*Function) && isAnalysed(*Function) &&
        Functions.outline(*Function).reaches(Features)) {
      const FunctionDecl *Instance = standIn(*Function);
      if (Instance || !Function->isDependentContext())
        Result.push_back(&launchedTrace(Instance ? *Instance : *Function));
    }
  return Result;
}

ArrayRef<const Trace *> Program::hostTraces() {
  if (OfHost)
    return *OfHost;
  const auto Concerns = [&](const FunctionDecl &Function) {
    return Functions.outline(Function).reaches(
        Outline::Runtime | Outline::Launches | Outline::CallsThrust);
  };
  llvm::DenseSet<const DeclContext *> Classes;
  for (const FunctionDecl *Function : Functions.functions())
    if (Function->isCXXClassMember() &&
        Functions.outline(*Function).has(Outline::Runtime))
      Classes.insert(Function->getParent());
  std::vector<std::tuple<unsigned, size_t, const FunctionDecl *>> Wanted;
  for (const FunctionDecl *Function : Functions.functions())
    if (!runsOnDevice(*Function) && !Function->isDependentContext() &&
        (Concerns(*Function) || Classes.contains(Function->getParent())) &&
        isAnalysed(*Function))
      Wanted.emplace_back(Functions.outline(*Function).TotalSize, Wanted.size(),
                          Function);
  llvm::sort(Wanted);
  std::vector<const Trace *> All;
  for (const auto &[Size, Order, Function] : Wanted)
    if (!isLambdaCallOperator(Function))
      All.push_back(keep(*Function, {}, Trace::HostState));
  // A lambda may be given to a thread, or be kept in a std::function.
  llvm::DenseSet<const Symbol *> Followed;
  for (const Trace *Each : All)
    Followed.insert(Each->Followed.begin(), Each->Followed.end());
  for (const auto &[Size, Order, Function] : llvm::reverse(Wanted))
    if (isLambdaCallOperator(Function) &&
        !Followed.contains(Named.of(Function))) {
      const Trace *Made =
          All.emplace_back(keep(*Function, {}, Trace::HostState));
      Followed.insert(Made->Followed.begin(), Made->Followed.end());
    }
  return OfHost.emplace(std::move(All));
}

ArrayRef<const Trace *> Program::deviceTraces(unsigned Features) {
  if (const auto Known = ByFeatures.find(Features); Known != ByFeatures.end())
    return Known->second;
  std::vector<std::tuple<bool, unsigned, int, const FunctionDecl *>> Wanted;
  for (const FunctionDecl *Function : Functions.functions())
    if (runsOnDevice(*Function) && isAnalysed(*Function) &&
        Functions.outline(*Function).reaches(Features))
      Wanted.emplace_back(
          isKernel(*Function),
          isKernel(*Function) ? 0 : Functions.outline(*Function).TotalSize,
          -static_cast<int>(Wanted.size()), Function);
  // Callers first: they know their callees' arguments.
  llvm::sort(Wanted, std::greater());
  std::vector<const Trace *> Result;
  llvm::DenseSet<const FunctionDecl *> Covered, Mentioned, Called;
  for (const auto &[IsKernel, Size, Order, Function] : Wanted) {
    // An instance that is only called in dead code may make no sense. Had a
    // trace reached it, its collectives would have left an event.
    const bool IsDead =
        !IsKernel && Function->isTemplateInstantiation() &&
        Mentioned.contains(Function) && !Called.contains(Function) &&
        Functions.outline(*Function).reaches(Outline::Collectives);
    for (const FunctionDecl *Callee : Functions.outline(*Function).Callees)
      if (!isLambdaCallOperator(Callee))
        Mentioned.insert(Callee);
    if (IsDead || Covered.contains(Function))
      continue;

    const Trace *Made = Result.emplace_back(&launchedTrace(*Function));
    for (const Symbol *Followed : Made->Followed)
      Covered.insert(functionOf(Followed));
    for (const Event &E : Made->Events)
      if (E.Kind == Event::OpaqueCall || E.Kind == Event::Sync)
        if (const auto *Call = dyn_cast<CallExpr>(stmtOf(E.Site)))
          Called.insert(Call->getDirectCallee());
  }
  return ByFeatures[Features] = std::move(Result);
}

std::vector<const Trace *>
Program::traces(llvm::function_ref<const Trace *(const FunctionDecl &)> Make) {
  std::vector<const Trace *> Result;
  llvm::DenseSet<const FunctionDecl *> Covered;
  for (const FunctionDecl *Function : Functions.functions()) {
    if (Covered.contains(Function) || !isAnalysed(*Function))
      continue;
    if (const Trace *Made = Make(*Function)) {
      Result.push_back(Made);
      for (const Symbol *Followed : Made->Followed)
        if (Function->Encloses(functionOf(Followed)))
          Covered.insert(functionOf(Followed));
    }
  }
  return Result;
}

ArrayRef<const Trace *> Program::launchers() {
  if (Launchers)
    return *Launchers;
  Launchers = traces([&](const FunctionDecl &Function) {
    const Outline &Summary = Functions.outline(Function);
    const bool IsLauncher =
        Summary.has(Outline::Launches) ||
        (Summary.has(Outline::Lambdas | Outline::NamesKernel) &&
         Summary.reaches(Outline::Launches));
    return IsLauncher ? trace(Function) : nullptr;
  });
  for (const Trace *Launcher : *Launchers)
    for (const Event &E : Launcher->Events)
      if (E.Kind == Event::Launched && E.Start->Kernel)
        Launches[functionOf(E.Start->Kernel)->getCanonicalDecl()].push_back(&E);
  return *Launchers;
}

ArrayRef<const Event *> Program::launchesOf(const FunctionDecl &Kernel) {
  std::ignore = launchers();
  std::vector<const Event *> &All = Launches[Kernel.getCanonicalDecl()];
  if (HasAllLaunches.insert(Kernel.getCanonicalDecl()).second)
    for (const Event *Started : Links.launchesOf(Kernel))
      // The name of an extern "C" kernel does not vouch for its parameters.
      if (Started->Start->Arguments.size() == Kernel.getNumParams())
        All.push_back(Started);
  return All;
}

/// Whether two functions are the same, or instances of one template.
static bool areWrittenOnce(const Symbol &A, const Symbol &B) {
  return A.IsStored || B.IsStored
             ? &A == &B
             : &writtenForm(*functionOf(&A)) == &writtenForm(*functionOf(&B));
}

ArrayRef<const Promise *> Program::promisesOf(const FunctionDecl &Function) {
  if (const auto Known = Promises.find(&Function); Known != Promises.end())
    return Known->second;
  std::vector<const Promise *> Result;
  if (std::optional<Promise> Own = ownPromise(Function, Named, Pool))
    Result.push_back(&OwnPromises.emplace_back(std::move(*Own)));
  if (const Trace *Body = promiseTrace(Function))
    for (const Promise *Made : Body->Promises) {
      if (!dependsOnCaller(*Made) ||
          llvm::any_of(Result, [&](const Promise *Old) {
            return Old->Pointers == Made->Pointers &&
                   Old->Condition == Made->Condition &&
                   areWrittenOnce(*Old->Maker, *Made->Maker);
          }))
        continue;
      if (Result.size() == MaxPromises) {
        noteGap(Function, Limit::Promises);
        break;
      }
      Result.push_back(Made);
    }
  return Promises[&Function] = std::move(Result);
}

Uniformity &Program::uniformity(const Trace &Of) {
  std::unique_ptr<Uniformity> &Result = Uniformities[&Of];
  if (!Result)
    Result = std::make_unique<Uniformity>(Of.Shape);
  return *Result;
}

std::vector<IncomingCall> Program::callsOf(const Symbol &Callee,
                                           const LaunchSizes &Sizes) {
  if (Callee.IsStored)
    return Links.linker()->callsOf(Callee);
  const FunctionDecl &Function = *functionOf(&Callee);
  if (!std::exchange(HasCallers, true))
    for (const FunctionDecl *Caller : Functions.functions())
      if (!runsOnDevice(*Caller) && !Caller->isDependentContext() &&
          Functions.outline(*Caller).Below & Outline::Launches)
        for (const FunctionDecl *Callee : Functions.outline(*Caller).Callees)
          Callers[Callee->getCanonicalDecl()].push_back(Caller);
  std::vector<IncomingCall> Found;
  for (const FunctionDecl *Caller : Callers.lookup(Function.getCanonicalDecl()))
    if (const Trace *Code = Caller != &Function && isAnalysed(*Caller)
                                ? trace(*Caller)
                                : nullptr)
      for (const CallSite &Call : Code->Calls)
        if (Call.Callee == &Callee && !Call.Start)
          Found.push_back({Code->Function, &Call});
  llvm::append_range(Found, Links.callsOf(Function, Sizes));
  return Found;
}

} // namespace cudatidy
