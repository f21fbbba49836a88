#include "tracer/Linkage.h"

#include "cuda/Spaces.h"
#include "source/Index.h"
#include "source/LinkNames.h"
#include "clang/AST/DeclCXX.h"

namespace cudatidy {

StringRef wordOf(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  return Method && !Method->getIdentifier() ? nameOf(*Method->getParent())
                                            : nameOf(Function);
}

Import importOf(const FunctionDecl &Callee, const CXXRecordDecl *Class) {
  return {sharedName(Callee), Class ? sharedName(*Class) : 0,
          Class && Callee.isPureVirtual(), wordOf(Callee).str()};
}

Linkage::Linkage(LinkSetup Given, Terms &Pool) : Setup(std::move(Given)) {
  if (Setup.Whole)
    Joined.emplace(*Setup.Whole, Pool, Setup.IsCurrent);
}

unsigned Linkage::featuresOf(const FunctionDecl &Function) {
  if (Setup.Summarises)
    return mayBeElsewhere(Function) ? Outline::CallsOut : 0;
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  unsigned Features = 0;
  for (const Node Target :
       targetsOf(Function, Method && Method->isVirtual() ? Method->getParent()
                                                         : nullptr)) {
    const auto Gives = [&](unsigned Flag, unsigned Feature) {
      Features |= Setup.Whole->reaches(Target, Flag) ? Feature : 0;
    };
    Gives(FunctionEntry::Promises, Outline::Restrict);
    Gives(FunctionEntry::Effects, Outline::Runtime);
    Gives(FunctionEntry::Waits, Outline::Collectives);
    Gives(FunctionEntry::WaitsForGrid, Outline::GridBarrier);
  }
  return Features;
}

SmallVector<Node, 1> Linkage::targetsOf(const FunctionDecl &Callee,
                                        const CXXRecordDecl *Class) {
  if (!Joined || (!Class && Callee.isDefined()) || !mayBeElsewhere(Callee))
    return {};
  const auto [Entry, IsNew] = Targets.try_emplace({&Callee, Class});
  if (IsNew)
    Entry->second = Setup.Whole->resolve(Setup.Own, importOf(Callee, Class));
  return Entry->second;
}

bool Linkage::isOwn(Node Target, const FunctionDecl &Callee) {
  return Callee.hasBody() &&
         Setup.Whole->entry(Target).Name == sharedName(Callee);
}

ArrayRef<Wait> Linkage::waitsOf(const FunctionDecl &Callee,
                                const CXXRecordDecl *Class) {
  const SmallVector<Node, 1> All = targetsOf(Callee, Class);
  return Joined && All.size() == 1 ? Joined->waitsOf(All.front())
                                   : ArrayRef<Wait>();
}

const Trace *Linkage::traceOf(const FunctionDecl &Callee,
                              const CXXRecordDecl *Class) {
  const SmallVector<Node, 1> All = targetsOf(Callee, Class);
  return Joined && All.size() == 1 ? Joined->traceOf(All.front()) : nullptr;
}

ArrayRef<HostEffect> Linkage::effectsOf(const FunctionDecl &Callee) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  const SmallVector<Node, 1> All = targetsOf(
      Callee, Method && Method->isVirtual() ? Method->getParent() : nullptr);
  return Joined && All.size() == 1 ? Joined->effectsOf(All.front())
                                   : ArrayRef<HostEffect>();
}

bool Linkage::mayBeCalledElsewhere(const FunctionDecl &Function) const {
  return (Joined || Setup.Summarises) && !Function.isDependentContext() &&
         Function.hasBody() && isExported(Function);
}

ArrayRef<const Event *> Linkage::launchesOf(const FunctionDecl &Kernel) {
  if (!mayBeCalledElsewhere(Kernel))
    return {};
  if (!Joined) {
    Asked[Kernel.getCanonicalDecl()] |= FunctionEntry::WantsCallers;
    return {};
  }
  const std::optional<Node> Own =
      Setup.Whole->find(Setup.Own, sharedName(Kernel));
  return Own ? Joined->launchesOf(*Own) : ArrayRef<const Event *>();
}

std::vector<IncomingCall> Linkage::callsOf(const FunctionDecl &Function,
                                           const LaunchSizes &Sizes) {
  if ((Sizes.All.empty() && Sizes.Buffers.empty()) ||
      !mayBeCalledElsewhere(Function))
    return {};
  Launches[Function.getCanonicalDecl()].push_back(Sizes);
  if (!Joined)
    return {};
  const std::optional<Node> Own =
      Setup.Whole->find(Setup.Own, sharedName(Function));
  if (!Own)
    return {};
  const std::optional<bool> Known =
      Joined->hasTellingCaller(*Own, /*AlsoLimits=*/true);
  return (Known
              ? *Known
              : Joined->hasTellingCaller(*Own, Sizes.All, /*AlsoLimits=*/true))
             ? Joined->callsOf(*Own)
             : std::vector<IncomingCall>();
}

void Linkage::askForBodyOf(const FunctionDecl &Declared) {
  Asked[Declared.getCanonicalDecl()] |= FunctionEntry::WantsBodies;
}

std::vector<std::pair<const Event *, const FunctionDecl *>>
Linkage::launchers() const {
  std::vector<std::pair<const Event *, const FunctionDecl *>> All;
  for (const auto &[Function, Sizes] : Launches)
    for (const LaunchSizes &Each : Sizes)
      All.emplace_back(Each.Started, Function);
  return All;
}

Linkage::Question Linkage::questionAbout(const FunctionDecl &Function) const {
  Question About{Asked.lookup(Function.getCanonicalDecl()), {}};
  for (const LaunchSizes &Each : Launches.lookup(Function.getCanonicalDecl())) {
    const bool IsShown = Shown.contains(Each.Started);
    About.Flags |= IsShown ? FunctionEntry::ShowsFinding : 0;
    for (const Term *Size : llvm::concat<const Term *const>(
             IsShown ? Each.All : Each.Decisive, Each.Buffers))
      if (!llvm::is_contained(About.Sizes, Size))
        About.Sizes.push_back(Size);
  }
  About.Flags |= About.Sizes.empty() ? 0 : FunctionEntry::WantsCallers;
  return About;
}

} // namespace cudatidy
