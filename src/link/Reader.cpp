#include "link/Reader.h"

#include "ir/Verify.h"
#include "link/Effects.h"

namespace cudatidy {

Reader::Reader(const Summary &From, Terms &Pool, SharedSymbols &Shared)
    : From(From), Pool(Pool), Shared(Shared),
      Data(From.Code, /*IsLittleEndian=*/true, /*AddressSize=*/8) {
  if (!readUntil(Record::EndOfFunctions) ||
      Functions.size() != From.Functions.size())
    Functions.clear();
}

Reader::~Reader() { llvm::consumeError(At.takeError()); }

const Trace *Reader::bodyOf(const Symbol &Function, bool IsCalled) {
  if (!std::exchange(HasReadBodies, true) && !readUntil(std::nullopt))
    Bodies.clear();
  const auto Found = Bodies.find({&Function, IsCalled});
  return Found == Bodies.end() ? nullptr : &Found->second;
}

unsigned Reader::upTo(uint64_t Highest) {
  const auto Value = static_cast<uint64_t>(number());
  IsDamaged |= Value > Highest;
  return IsDamaged ? 0 : Value;
}

/// Without a Last, to the end of the bytes.
bool Reader::readUntil(std::optional<Record> Last) {
  while (!IsDamaged && At && !Data.eof(At)) {
    const Record Kind = upTo(Record::Callee);
    if (Kind == Last)
      return true;
    IsDamaged |= Last ? Kind >= Record::Body : Kind == Record::Function;
    if (!IsDamaged)
      read(Kind);
  }
  return !IsDamaged && At && !Last;
}

void Reader::read(Record Kind) {
  constexpr uint64_t DeepestLoop = 31;
  switch (Kind) {
  case Record::Symbol:
    return readSymbol();
  case Record::Term:
    return readTerm();
  case Record::Loop:
    LoopList.push_back(
        &Storage.Loops.emplace_back(Loop{nullptr, nullptr, upTo(DeepestLoop)}));
    LoopList.back()->TestsFirst = upTo(true);
    return;
  case Record::Carry:
    return readCarry();
  case Record::CarryNext: {
    Carry *Variable = Carries.lookup(term());
    const Term *Next = optional(TermList);
    if (Variable)
      Variable->Next = Next;
    return;
  }
  case Record::LoopTests:
    if (Loop *L = required(LoopList)) {
      L->Test = optional(TermList);
      for (unsigned Left = count(); Left != 0; --Left)
        if (const Guard *Stays = required(GuardList))
          L->Stays.push_back(Stays);
    }
    return;
  case Record::Guard:
    return readGuard();
  case Record::Promise:
    return readPromise();
  case Record::Function:
    return readFunction();
  case Record::EndOfFunctions:
    return;
  case Record::Body:
    return readBody();
  case Record::Callee:
    return readCallee();
  }
}

NumberType Reader::readType() {
  const NumberType Type = NumberType::ofCode(number());
  IsDamaged |= Type.Kind > NumberType::Pointer || Type.Bytes > sizeof(int64_t);
  return Type;
}

Collective Reader::readCollective() {
  Collective Does{upTo(Collective::DependencyWait), upTo(uint64_t{GridScope})};
  Does.Tally = upTo(Collective::Greatest);
  for (const auto Flag : CollectiveFlags)
    Does.*Flag = upTo(true);
  return Does;
}

void Reader::readSymbol() {
  constexpr uint64_t MaxBits = 64, MaxNumber = UINT32_MAX;
  auto *New = new (Storage.Arena) StoredSymbol;
  New->IsStored = true;
  New->Holds = upTo(Symbol::Integer);
  New->Type = {upTo(MaxBits), upTo(true)};
  New->Space = upTo(MemorySpace::Host);
  New->IsExtern = upTo(true);
  New->IsInUnion = upTo(true);
  New->Position = upTo(MaxNumber);
  New->Traits = upTo(uint16_t{UINT16_MAX});
  New->InClass = number();
  New->Bytes = number();
  New->AsNumber = readType();
  const uint64_t SharedName = number();
  if (const unsigned File = upTo(uint64_t{From.Files.size()}))
    New->File = From.Files[File - 1];
  New->Byte = upTo(MaxNumber);
  New->Name = Data.getBytes(At, count());
  Own[New] = New;
  SymbolList.push_back(
      SharedName ? Shared.try_emplace(SharedName, New).first->second : New);
}

void Reader::readTerm() {
  const Op Kind = upTo(Op::AfterLoop);
  const Term *A = optional(TermList), *B = optional(TermList),
             *C = optional(TermList), *New = nullptr;
  if (Kind == Op::AfterLoop) {
    const Loop *Left = required(LoopList);
    number();
    New = A && Left ? Pool.afterLoop(A, *Left) : nullptr;
  } else {
    const Symbol *Named = optional(SymbolList);
    int64_t Number = number();
    if (hasSerial(Kind) && Number != 0)
      Number = Serials.try_emplace(Number, Pool.fresh()).first->second;
    New = Pool.restore(Kind, A, B, C, Named, Number);
  }
  IsDamaged |= !New;
  TermList.push_back(New);
}

void Reader::readCarry() {
  auto *Variable = new (Storage.Arena) Carry{required(LoopList), term()};
  if (!IsDamaged)
    Carries[TermList.emplace_back(Pool.carried(*Variable))] = Variable;
}

void Reader::readGuard() {
  const Guard::Kinds Kind = upTo(Guard::Iteration);
  const Term *Condition = term();
  const Guard *Outer = optional(GuardList);
  GuardList.push_back(new (Storage.Arena) Guard{
      Kind, false, Condition, nullptr, nullptr, nullptr, Outer,
      Outer ? Outer->Depth + 1 : 1, optional(LoopList)});
}

void Reader::readPairs(
    SmallVectorImpl<std::pair<const Term *, const Term *>> &Into) {
  for (unsigned Left = count(); Left != 0; --Left)
    Into.push_back({term(), term()});
}

void Reader::readPromise() {
  Promise &Made =
      Storage.PromiseStorage.emplace_back(Promise{required(SymbolList),
                                                  {},
                                                  {},
                                                  {},
                                                  term(),
                                                  optional(SymbolList),
                                                  optional(PromiseList)});
  for (unsigned Left = count(); Left != 0; --Left) {
    Made.Channels.push_back({required(SymbolList), optional(TermList)});
    Made.Pointers.push_back(term());
  }
  readPairs(Made.Sizes);
  IsDamaged |=
      Made.Inner && (!Made.Inner->Site ||
                     Made.Inner->Channels.size() != Made.Channels.size());
  PromiseList.push_back(&Made);
}

const CallSite *Reader::readCall() {
  CallSite &Call = Calls.emplace_back(CallSite{
      nullptr, required(SymbolList), optional(GuardList), optional(TermList)});
  for (unsigned Left = count(); Left != 0; --Left)
    Call.Arguments.push_back(term());
  readPairs(Call.Memory);
  if (!upTo(true))
    return &Call;
  Launch &Start = Storage.Launches.emplace_back(
      Launch{upTo(LaunchKind::DriverCooperative), nullptr, {}, {}, {}});
  Start.HasAttributes = upTo(true);
  Start.SharedBytes = term();
  llvm::append_range(Start.Arguments, Call.Arguments);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Start.Grid[Axis] = term();
    Start.Block[Axis] = term();
  }
  Call.Start = &Start;
  return &Call;
}

void Reader::readFunction() {
  FunctionCode Code;
  Code.Function = required(SymbolList);
  for (unsigned Left = count(); Left != 0 && !IsDamaged; --Left)
    Code.Calls.push_back(readCall());
  for (unsigned Left = count(); Left != 0; --Left)
    Code.Promises.push_back(required(PromiseList));
  for (unsigned Left = count(); Left != 0; --Left) {
    const Collective Does = readCollective();
    Code.Waits.push_back(
        {Does, required(SymbolList), term(), optional(TermList)});
    IsDamaged |= !Does.waits() || Does.isShuffle() ||
                 Does.HasMask != (Code.Waits.back().Mask != nullptr);
  }
  for (unsigned Left = count(); Left != 0; --Left) {
    HostEffect &Each = Code.Effects.emplace_back(
        HostEffect{{upTo(HostCall::Unknown), upTo(HostMemory::Automatic),
                    upTo(true), upTo(true)},
                   required(SymbolList),
                   term()});
    for (const auto Part : EffectTerms)
      Each.Does.*Part = optional(TermList);
    IsDamaged |= !isEffect(Each.Does);
  }
  for (unsigned Left = count(); Left != 0; --Left)
    Code.Origins.push_back({term(), upTo(HostMemory::Automatic)});
  for (unsigned Left = count(); Left != 0; --Left)
    Code.Sizes.push_back(term());
  StoredSymbol *Named = Own.lookup(Code.Function);
  IsDamaged |=
      !Named || Functions.size() == From.Functions.size() ||
      Code.Calls.size() != From.Functions[Functions.size()].Calls.size();
  if (IsDamaged)
    return;
  Named->Scope = From.Functions[Functions.size()].Scope;
  Functions.push_back(std::move(Code));
}

void Reader::readBody() {
  const Symbol *Function = required(SymbolList);
  Trace &Body = Bodies[{Function, false}];
  Body.Function = Function;
  const Frame &Root =
      Body.Frames.emplace_back(Frame{Function, nullptr, nullptr, {}});
  for (unsigned Left = count(); Left != 0 && !IsDamaged; --Left) {
    Event E{upTo(Event::LoopEnd), false, false, {}, Function, &Root,
            optional(GuardList)};
    if (E.Kind <= Event::OpaqueWrite) {
      E.Value = E.Stored = term();
    } else if (Loop *L = required(LoopList); L && E.Kind >= Event::LoopBegin) {
      (E.Kind == Event::LoopBegin ? L->Begin : L->End) = Body.Events.size();
      E.Repeats = L;
    } else {
      IsDamaged = true;
    }
    E.Bytes = number();
    Body.Events.push_back(E);
  }
  IsDamaged = IsDamaged || !verify(Body).empty();
}

void Reader::readCallee() {
  const Symbol *Function = required(SymbolList);
  Trace &Body = Bodies[{Function, true}];
  Body.Function = Function;
  Body.IsCalled = true;
  Body.Result = term();
  const Frame &Root =
      Body.Frames.emplace_back(Frame{Function, nullptr, nullptr, {}});
  for (unsigned Left = count(); Left != 0 && !IsDamaged; --Left) {
    Event E{upTo(Event::Local), false, false, {}, required(SymbolList), &Root,
            optional(GuardList)};
    Loop *L = optional(LoopList);
    IsDamaged |= !isReplayed(E) || (E.Kind == Event::LoopBegin ||
                                    E.Kind == Event::LoopEnd) != (L != nullptr);
    if (L)
      (E.Kind == Event::LoopBegin ? L->Begin : L->End) = Body.Events.size();
    E.Repeats = L;
    E.Type = readType();
    E.Bytes = number();
    E.Width = static_cast<int32_t>(number());
    E.Alignment = upTo(uint8_t{UINT8_MAX});
    E.Does = upTo(Event::Xors);
    E.Operation = readCollective();
    for (const auto Part : EventTerms)
      E.*Part = optional(TermList);
    for (const auto Flag : EventFlags)
      E.*Flag = upTo(true);
    Body.Events.push_back(E);
  }
  IsDamaged = IsDamaged || !verify(Body).empty();
}

} // namespace cudatidy
