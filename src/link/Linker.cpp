#include "link/Linker.h"

#include "link/Effects.h"
#include "link/Waits.h"
#include "values/Binding.h"
#include "values/Origin.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

/// How many calls inside each other are followed.
constexpr unsigned MaxNesting = 1000;

bool Linker::mayReach(unsigned From, const Guard *Path, Node Target) const {
  for (; Path; Path = Path->Outer)
    if (Path->Kind < Guard::Assertion &&
        Path->Condition->mentions(Term::Unknowns))
      return false;
  return !Calls.isRivalOf(From, Target);
}

Linker::Linker(const Graph &Calls, Terms &Pool,
               std::function<bool(unsigned)> IsCurrent)
    : Calls(Calls), Pool(Pool), IsCurrent(std::move(IsCurrent)) {}

const FunctionCode *Linker::codeOf(Node Function) {
  const auto [Entry, IsNew] = Readers.try_emplace(Function.In);
  std::unique_ptr<Reader> &Code = Entry->second;
  if (IsNew && (!IsCurrent || IsCurrent(Function.In))) {
    Code = std::make_unique<Reader>(*Calls.modules()[Function.In].Of, Pool,
                                    Shared);
    for (const auto [Index, Each] : llvm::enumerate(Code->functions())) {
      Nodes[Each.Function] = {Function.In, static_cast<unsigned>(Index)};
      for (const Promise *Made : Each.Promises)
        Makers[Made->Maker] = Code.get();
    }
  }
  return Code && !Code->functions().empty() ? &Code->functions()[Function.Index]
                                            : nullptr;
}

const Symbol *Linker::symbolOf(Node Function) {
  const FunctionCode *Code = codeOf(Function);
  return Code ? Code->Function : nullptr;
}

const Trace *Linker::bodyOf(const Symbol &Maker) {
  Reader *Code = Makers.lookup(&Maker);
  return Code ? Code->bodyOf(Maker) : nullptr;
}

const Trace *Linker::traceOf(Node Function) {
  const FunctionCode *Code = Calls.entry(Function).has(FunctionEntry::Runs)
                                 ? codeOf(Function)
                                 : nullptr;
  return Code ? Readers[Function.In]->bodyOf(*Code->Function, /*IsCalled=*/true)
              : nullptr;
}

const Symbol *Linker::share(uint64_t Name, const Symbol *Own) {
  const Symbol *First = Shared.try_emplace(Name, Own).first->second;
  if (!First->IsStored)
    return Own;
  First->InThisFile = Own;
  return First;
}

/// Whether the analysis of one file has met a call's target there.
bool Linker::isSeenInItsFile(Node From, unsigned Call, Node Target) const {
  const CallEntry &Made = Calls.entry(From).Calls[Call];
  return Made.IsLocal ||
         (Target.In == From.In &&
          Calls.modules()[From.In].Of->Imports[Made.Callee].Name ==
              Calls.entry(Target).Name);
}

ArrayRef<const Promise *> Linker::promisesMetIn(Node Function) {
  auto &Met = Known[Calls.idOf(Function)].Met;
  if (Met)
    return *Met;
  Met.emplace(); // A recursive call finds none.
  const llvm::SaveAndRestore Inside(Nesting, Nesting + 1);
  std::vector<const Promise *> Found;
  for (unsigned Index = 0;
       Index < Calls.entry(Function).Calls.size() && Nesting < MaxNesting;
       ++Index) {
    const SmallVector<Node, 1> Targets = Calls.targetsOf(Function, Index);
    for (const Node Target : Targets) {
      const ArrayRef<const Promise *> Inner =
          !Calls.reaches(Target, FunctionEntry::Promises)
              ? ArrayRef<const Promise *>()
          : isSeenInItsFile(Function, Index, Target) ? promisesHandedUp(Target)
                                                     : promisesOf(Target);
      const FunctionCode *Code = Inner.empty() ? nullptr : codeOf(Function);
      if (!Code || (Targets.size() > 1 &&
                    !mayReach(Function.In, Code->Calls[Index]->Path, Target)))
        continue;
      const CallSite &Call = *Code->Calls[Index];
      Binding Given(Call, Pool);
      const Term *Reached = conjunction(Pool, Call.Path);
      for (const Promise *Made : Inner)
        if (std::optional<Promise> Here = Given(*Made, Reached, Call.Site)) {
          Here->Override = Targets.size() > 1 ? symbolOf(Target) : nullptr;
          Found.push_back(&Restated.emplace_back(std::move(*Here)));
        }
    }
  }
  return Met.emplace(std::move(Found));
}

ArrayRef<const Promise *> Linker::promisesHandedUp(Node Function) {
  auto &Handed = Known[Calls.idOf(Function)].Handed;
  if (Handed)
    return *Handed;
  Handed.emplace();
  std::vector<const Promise *> Found;
  for (const Promise *Made : promisesMetIn(Function))
    if (Found.size() < MaxPromises && dependsOnCaller(*Made) &&
        llvm::none_of(Found, [&](const Promise *Old) {
          return Old->Pointers == Made->Pointers &&
                 Old->Condition == Made->Condition && Old->Maker == Made->Maker;
        }))
      Found.push_back(Made);
  return Handed.emplace(std::move(Found));
}

ArrayRef<const Promise *> Linker::promisesOf(Node Function) {
  auto &Promises = Known[Calls.idOf(Function)].Promises;
  if (Promises)
    return *Promises;
  Promises.emplace();
  const FunctionCode *Code = Calls.reaches(Function, FunctionEntry::Promises)
                                 ? codeOf(Function)
                                 : nullptr;
  if (!Code)
    return {};
  std::vector<const Promise *> Found = Code->Promises;
  llvm::append_range(Found, promisesHandedUp(Function));
  return Promises.emplace(std::move(Found));
}

ArrayRef<Wait> Linker::waitsOf(Node Function) {
  auto &Waits = Known[Calls.idOf(Function)].Waits;
  if (Waits)
    return *Waits;
  Waits.emplace();
  const llvm::SaveAndRestore Inside(Nesting, Nesting + 1);
  const FunctionCode *Code =
      Calls.reaches(Function, FunctionEntry::Waits) && Nesting < MaxNesting
          ? codeOf(Function)
          : nullptr;
  if (!Code)
    return {};
  std::vector<Wait> Found = Code->Waits;
  for (const auto [Index, Call] : llvm::enumerate(Code->Calls)) {
    const SmallVector<Node, 1> Targets = Calls.targetsOf(Function, Index);
    if (Call->Start || Targets.size() != 1)
      continue;
    Binding Given(*Call, Pool);
    for (const Wait &Inner : waitsOf(Targets.front()))
      addWait(Found,
              {Inner.Operation, Inner.Site, Given(Inner.Condition),
               Given(Inner.Mask)},
              Call->Path, Calls.entry(Function).has(FunctionEntry::Kernel),
              Pool);
  }
  return Waits.emplace(std::move(Found));
}

/// Visits each call with its effects in other files, in the function's terms.
void Linker::forEachEffectMetIn(
    Node Function,
    llvm::function_ref<void(ArrayRef<HostEffect>, const CallSite &)> Visit) {
  const llvm::SaveAndRestore Inside(Nesting, Nesting + 1);
  for (unsigned Index = 0;
       Index < Calls.entry(Function).Calls.size() && Nesting < MaxNesting;
       ++Index) {
    const SmallVector<Node, 1> Targets = Calls.targetsOf(Function, Index);
    if (Targets.size() != 1 ||
        !Calls.reaches(Targets.front(), FunctionEntry::Effects))
      continue;
    std::vector<HostEffect> Met =
        isSeenInItsFile(Function, Index, Targets.front())
            ? effectsHandedUp(Targets.front())
            : effectsOf(Targets.front());
    const FunctionCode *Code = Met.empty() ? nullptr : codeOf(Function);
    if (!Code)
      continue;
    Binding Given(*Code->Calls[Index], Pool);
    for (HostEffect &Each : Met)
      Each = restate(Each, Given);
    Visit(Met, *Code->Calls[Index]);
  }
}

/// A summary does not say in which order a function's calls and its own effects
/// come, so allocations and releases are not handed up.
ArrayRef<HostEffect> Linker::effectsHandedUp(Node Function) {
  auto &Handed = Known[Calls.idOf(Function)].HandedEffects;
  if (Handed)
    return *Handed;
  Handed.emplace();
  std::vector<HostEffect> Found;
  forEachEffectMetIn(Function,
                     [&](ArrayRef<HostEffect> Met, const CallSite &Call) {
                       for (const HostEffect &Each : Met)
                         if (Each.Does.Kind != HostCall::Allocate &&
                             Each.Does.Kind != HostCall::Release)
                           addEffect(Found, Each, Call.Path, Pool);
                     });
  if (Found.size() > MaxEffects)
    Found.clear();
  return Handed.emplace(std::move(Found));
}

ArrayRef<HostEffect> Linker::effectsOf(Node Function) {
  auto &Effects = Known[Calls.idOf(Function)].Effects;
  if (Effects)
    return *Effects;
  Effects.emplace();
  const FunctionCode *Code = Calls.reaches(Function, FunctionEntry::Effects)
                                 ? codeOf(Function)
                                 : nullptr;
  if (!Code)
    return {};
  std::vector<HostEffect> Found = effectsHandedUp(Function);
  addEffect(Found, {{HostCall::Unknown}, Code->Function, Pool.constant(1)},
            nullptr, Pool);
  llvm::append_range(Found, Code->Effects);
  return Effects.emplace(std::move(Found));
}

bool Linker::meetsSuspectEffect(Node Function) {
  bool Meets = false;
  forEachEffectMetIn(Function, [&](ArrayRef<HostEffect> Met, const CallSite &) {
    Meets = Meets || hasSuspect(Met, codeOf(Function)->Origins);
  });
  return Meets;
}

/// Null unless the call has one target, and its file's first pass makes it.
const CallSite *Linker::sureCall(Graph::Caller By) {
  const FunctionCode *Code =
      !Calls.modules()[By.From.In].FirstPass &&
              Calls.targetsOf(By.From, By.Call).size() == 1
          ? codeOf(By.From)
          : nullptr;
  return Code ? Code->Calls[By.Call] : nullptr;
}

ArrayRef<const Event *> Linker::launchesOf(Node Kernel) {
  auto &Launches = Known[Calls.idOf(Kernel)].Launches;
  if (Launches)
    return *Launches;
  Launches.emplace();
  for (const Graph::Caller By : Calls.callersOf(Kernel)) {
    const CallSite *Call = By.From.In == Kernel.In ? nullptr : sureCall(By);
    if (!Call || !Call->Start)
      continue;
    const Frame &Root =
        Frames.emplace_back(Frame{symbolOf(By.From), nullptr, nullptr, {}});
    Event &Started = Events.emplace_back(Event{
        Event::Launched, false, false, {}, Call->Site, &Root, Call->Path});
    Started.Start = Call->Start;
    Launches->push_back(&Started);
  }
  return *Launches;
}

/// Such as `256`, `large ? 512 : 128` or `min(n, 1024)`. Zero is no size.
static bool mayBeNumber(const Term *Value) {
  bool May = false;
  forEachTerm(Value, [&](const Term *T) {
    May |= T->is(Op::Const) && T->value() != 0;
    return T->is(Op::Select) || T->is(Op::Min) || T->is(Op::Max) ||
           T->is(Op::Cast);
  });
  return May;
}

/// Whether a pointer is into memory whose size the caller knows.
static bool hasExtent(const Term *Pointer) {
  const Term *Base = baseOf(Pointer);
  const Term *Memory = Base->is(Op::Storage) ? Base->A : Base;
  return Memory->is(Op::Allocation) && (Memory->B || Memory->C);
}

/// Whether a caller passes an `int` for a parameter of 64 bits.
static bool widens(const Term *Size, const Term *Value) {
  const Symbol *Taken = declarationOf(*Size), *Given = declarationOf(*Value);
  return Taken && Given && Given->holdsInteger() &&
         Given->Type.Bits < Taken->Type.Bits;
}

/// Whether a call, or one on the way to it, passes a constant for one of the
/// sizes, a null pointer, or a buffer that it has allocated. With AlsoLimits,
/// it is enough that it narrows a size: it passes an expression or a smaller
/// type, guards the call by it, or passes one value for two sizes.
bool Linker::tellsOf(Graph::Caller By, ArrayRef<const Term *> Sizes,
                     bool AlsoLimits, unsigned Depth) {
  const CallSite *Call = Sizes.empty() ? nullptr : sureCall(By);
  if (!Call || Call->Start)
    return false;
  Binding Given(*Call, Pool);
  SmallVector<const Term *> Passed, Inputs;
  const auto IsPassed = [&](const Term *T) {
    return llvm::is_contained(Passed, T);
  };
  for (const Term *Size : Sizes) {
    const Term *Value = inFirstIteration(Given(Size), Pool);
    if (const Symbol *Named = declarationOf(*Size);
        Named && Named->Holds == Symbol::Address) {
      if (hasExtent(Value) || Value->isConst(0))
        return true;
      addPointerInputs(Value, Inputs);
      continue;
    }
    if (mayBeNumber(Value) ||
        (AlsoLimits &&
         (IsPassed(Value) || Value->isBinary() || widens(Size, Value))))
      return true;
    Passed.push_back(Value);
    addIntegerInputs(Value, Inputs);
  }
  for (const Guard *G = AlsoLimits ? Call->Path : nullptr; G; G = G->Outer)
    if (anyOperand(G->Condition, IsPassed))
      return true;
  return Depth + 1 < MaxCallers && !Inputs.empty() &&
         llvm::any_of(Calls.callersOf(By.From), [&](Graph::Caller Next) {
           return tellsOf(Next, Inputs, AlsoLimits, Depth + 1);
         });
}

bool Linker::hasTellingCaller(Node Function, ArrayRef<const Term *> Sizes,
                              bool AlsoLimits) {
  return llvm::any_of(Calls.callersOf(Function), [&](Graph::Caller By) {
    return !isSeenInItsFile(By.From, By.Call, Function) &&
           tellsOf(By, Sizes, AlsoLimits, 0);
  });
}

std::optional<bool> Linker::hasTellingCaller(Node Function, bool AlsoLimits) {
  if (Calls.callersOf(Function).empty())
    return false;
  const FunctionCode *Code = codeOf(Function);
  if (!Code)
    return std::nullopt;
  return hasTellingCaller(
      Function, Code->Sizes,
      AlsoLimits && Calls.entry(Function).has(FunctionEntry::ShowsFinding));
}

std::vector<IncomingCall> Linker::callsOf(Node Function) {
  std::vector<IncomingCall> Found;
  for (const Graph::Caller By : Calls.callersOf(Function))
    if (!isSeenInItsFile(By.From, By.Call, Function))
      if (const CallSite *Call = sureCall(By))
        Found.push_back({symbolOf(By.From), Call});
  return Found;
}

std::vector<IncomingCall> Linker::callsOf(const Symbol &Function) {
  std::vector<IncomingCall> Found;
  for (const Graph::Caller By : Calls.callersOf(Nodes.at(&Function)))
    if (const CallSite *Call = sureCall(By); Call && !Call->Start)
      Found.push_back({symbolOf(By.From), Call});
  return Found;
}

} // namespace cudatidy
