#include "analysis/Summarise.h"

#include "analysis/host/HostEffects.h"
#include "cuda/Spaces.h"
#include "link/Waits.h"
#include "link/Writer.h"
#include "source/LinkNames.h"
#include "source/Uses.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/xxhash.h"

namespace cudatidy {
namespace {

void addOverridden(const CXXMethodDecl &Method, FunctionEntry &Entry) {
  for (const CXXMethodDecl *Base : Method.overridden_methods()) {
    Entry.Overrides.push_back(sharedName(*Base));
    Entry.Interface = nameOf(*Base->getParent());
    Entry.FirstClass = sharedName(*Base->getParent());
    addOverridden(*Base, Entry);
  }
}

bool mentionsInputs(const CallSite &Call) {
  const auto Does = [](const Term *T) {
    return T && T->mentions(Term::Inputs);
  };
  return Does(Call.Object) || llvm::any_of(Call.Arguments, Does) ||
         llvm::any_of(llvm::make_second_range(Call.Memory), Does) ||
         (Call.Start && (llvm::any_of(Call.Start->Grid, Does) ||
                         llvm::any_of(Call.Start->Block, Does)));
}

class Summariser {
public:
  Summariser(Program &Unit, bool WithCode)
      : Unit(Unit), Sources(Unit.context().getSourceManager()),
        WithCode(WithCode) {}

  Summary run() {
    // A header's inline function is listed only if the file calls it.
    for (const FunctionDecl *Function : Unit.index().functions())
      if (!Function->isDependentContext() &&
          (isExported(*Function) ||
           (Sources.isInMainFile(Function->getLocation()) &&
            Unit.index().outline(*Function).reaches(Outline::CallsOut))))
        indexOf(*Function);
    while (Code.size() < Listed.size())
      add(*Listed.begin()[static_cast<ptrdiff_t>(Code.size())].first);
    writeCode(Made, Code, Bodies.getArrayRef(),
              [this](const Symbol &Named) { return describe(Named); });
    return std::move(Made);
  }

private:
  unsigned indexOf(const FunctionDecl &Function) {
    return Listed.insert({&Function, Listed.size()}).first->second;
  }

  static void name(const FunctionDecl &Function, FunctionEntry &Entry) {
    // A method of a class in an unnamed namespace is reached through its base.
    Entry.Name = sharedName(Function);
    if (Entry.Name == 0)
      Entry.Name = llvm::xxh3_64bits(Function.getQualifiedNameAsString());
    Entry.Word = wordOf(Function);
    if (const auto *Scope = dyn_cast<NamedDecl>(Function.getDeclContext());
        Scope && !Function.isExternC())
      Entry.Interface = Entry.Scope = nameOf(*Scope);
    if (!Function.isInlined() && !Function.isTemplateInstantiation() &&
        Function.isExternallyVisible() && !Function.isWeak())
      Entry.Flags |= FunctionEntry::Strong;
    Entry.Flags |= Function.isMain() ? FunctionEntry::Main : 0;
    const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
    if (!Method || !Method->isVirtual())
      return;
    addOverridden(*Method, Entry);
    const auto AddClass = [&](const CXXRecordDecl *Class) {
      Entry.Classes.push_back(sharedName(*Class));
      return true;
    };
    AddClass(Method->getParent());
    Method->getParent()->forallBases(AddClass);
  }

  void addPromises(const FunctionDecl &Function, FunctionCode &Into) {
    Into.Promises = Unit.promisesOf(Function);
    for (const Promise *Each : Into.Promises)
      if (const Trace *Body =
              Each->Channels.front().Own ? Unit.bodyOf(*Each->Maker) : nullptr)
        Bodies.insert(Body);
  }

  void addWaits(const FunctionDecl &Function, FunctionCode &Into) {
    if (!runsOnDevice(Function) ||
        !Unit.index().outline(Function).reaches(
            isKernel(Function) ? Outline::GridBarrier : Outline::Collectives))
      return;
    if (const Trace *Body = Unit.trace(Function))
      for (const Event &E : Body->Events)
        addWait(Into.Waits,
                {E.Operation, E.Site, Unit.terms().constant(1),
                 E.Operation.HasMask ? E.Value : nullptr},
                E.Path, isKernel(Function), Unit.terms());
  }

  /// Returns whether a function's trace is stored. If it has opaque calls,
  /// asynchronous steps or launches, callers get only its waits.
  bool addTrace(const FunctionDecl &Function) {
    const Trace *Body = Unit.exportedTrace(Function);
    return Body &&
           llvm::none_of(Body->Events,
                         [](const Event &E) {
                           return E.Kind == Event::OpaqueCall || E.Takes ||
                                  E.Start;
                         }) &&
           Bodies.insert(Body);
  }

  void addEffects(const FunctionDecl &Function, FunctionCode &Into) {
    if (runsOnDevice(Function) || Function.isMain() ||
        !Unit.index().outline(Function).reaches(Outline::Runtime |
                                                Outline::Launches))
      return;
    for (const HostState &State : HostState::all(Unit))
      if (State.Of.Function == Into.Function)
        Into.Effects = effectsOf(State);
  }

  void addCalls(const FunctionDecl &Function, FunctionEntry &Entry,
                FunctionCode &Into) {
    const Trace *Body = Unit.index().outline(Function).Below & Outline::CallsOut
                            ? Unit.callTrace(Function)
                            : nullptr;
    for (const CallSite &Call :
         Body ? ArrayRef(Body->Calls) : ArrayRef<CallSite>()) {
      const FunctionDecl &Callee = *functionOf(Call.Callee);
      const auto *Class = cast_or_null<CXXRecordDecl>(namedOf(Call.Class));
      CallEntry Edge{0, !Class && Callee.hasBody(), mentionsInputs(Call)};
      // The calls of a lambda inside the function are in this list already.
      if (Edge.IsLocal &&
          (!(Unit.index().outline(Callee).Below & Outline::CallsOut) ||
           (isLambdaCallOperator(&Callee) && Function.Encloses(&Callee))))
        continue;
      if (Edge.IsLocal) {
        Edge.Callee = indexOf(Callee);
      } else {
        const auto [Known, IsNew] = Imported.try_emplace(
            {Callee.getCanonicalDecl(), Class}, Made.Imports.size());
        if (IsNew)
          Made.Imports.push_back(importOf(Callee, Class));
        Edge.Callee = Known->second;
        Entry.Flags |= Unit.linkage().questionAbout(Callee).Flags &
                       FunctionEntry::WantsBodies;
      }
      Entry.Calls.push_back(Edge);
      Into.Calls.push_back(&Call);
    }
    if (Body && !Into.Calls.empty())
      Into.Origins = Body->Origins;
  }

  void add(const FunctionDecl &Function) {
    FunctionEntry Entry;
    FunctionCode Kept;
    Kept.Function = Unit.symbols().of(&Function);
    const bool IsExported = isExported(Function);
    if (IsExported)
      name(Function, Entry);
    if (WithCode && Unit.isAnalysed(Function)) {
      addCalls(Function, Entry, Kept);
      if (IsExported)
        addEffects(Function, Kept);
      if (IsExported && !Unit.linkage().isPlain()) {
        addPromises(Function, Kept);
        addWaits(Function, Kept);
        Entry.Flags |= addTrace(Function) ? FunctionEntry::Runs : 0;
        const Linkage::Question Asked = Unit.linkage().questionAbout(Function);
        Entry.Flags |= Asked.Flags;
        llvm::append_range(Kept.Sizes, Asked.Sizes);
      }
    }
    Entry.Flags |= (isKernel(Function) ? FunctionEntry::Kernel : 0) |
                   (Kept.Promises.empty() ? 0 : FunctionEntry::Promises) |
                   (Kept.Effects.empty() ? 0 : FunctionEntry::Effects);
    for (const Wait &Each : Kept.Waits)
      Entry.Flags |= FunctionEntry::Waits | (Each.Operation.Threads == GridScope
                                                 ? FunctionEntry::WaitsForGrid
                                                 : 0);
    Made.Functions.push_back(std::move(Entry));
    Code.push_back(std::move(Kept));
  }

  SymbolDetails describe(const Symbol &Named) {
    const SourceLocation Where =
        Sources.getFileLoc(Unit.symbols().locate(&Named));
    SymbolDetails Details{{}, 0, 0, Named.Traits};
    if (Where.isValid()) {
      Details.File = Sources.getFilename(Where);
      Details.Offset = Sources.getFileOffset(Where);
    }
    const NamedDecl *Declaration = namedOf(&Named);
    if (isa_and_nonnull<FieldDecl, VarDecl>(Declaration))
      Details.SharedName = sharedName(*Declaration);
    if (const auto *Local = dyn_cast_or_null<VarDecl>(Declaration);
        Local && Local->isLocalVarDecl() && Named.is(Symbol::Restrict))
      if (const auto *In = dyn_cast<FunctionDecl>(Local->getDeclContext());
          In && Uses(*In).onlyReadsThrough(*Local))
        Details.Traits |= Symbol::ReadOnly;
    return Details;
  }

  Program &Unit;
  const SourceManager &Sources;
  const bool WithCode;
  Summary Made;
  llvm::MapVector<const FunctionDecl *, unsigned> Listed;
  std::vector<FunctionCode> Code;
  llvm::SetVector<const Trace *> Bodies;
  llvm::DenseMap<std::pair<const FunctionDecl *, const CXXRecordDecl *>,
                 unsigned>
      Imported;
};

} // namespace

Summary summarise(Program &Unit, bool WithCode) {
  return Summariser(Unit, WithCode).run();
}

} // namespace cudatidy
