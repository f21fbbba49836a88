#include "exec/Plan.h"

#include "exec/Flags.h"
#include "values/Origin.h"

namespace cudatidy {

void forEachBase(const Term *Address,
                 llvm::function_ref<void(const Term *)> Visit) {
  if (const Term *Base = baseOf(Address);
      !Base->is(Op::Select) && !Address->Loops)
    return Visit(Base);
  llvm::SmallPtrSet<const Term *, 8> Seen;
  for (SmallVector<const Term *> Work = {Address}; !Work.empty();) {
    const Term *T = Work.pop_back_val();
    if (!T || !Seen.insert(T).second)
      continue;
    if (T->isDerived() || T->is(Op::AfterLoop))
      Work.push_back(T->A);
    else if (T->is(Op::Select))
      Work.append({T->B, T->C});
    else if (T->is(Op::Carried))
      Work.append({T->carry().Initial, T->carry().Next});
    else
      Visit(T);
  }
}

namespace {

/// The array field that an address subscripts, as in `&tiles.left[i].x`.
const Term *arrayField(const Term *Address) {
  while (Address->is(Op::Field))
    Address = Address->A;
  const Term *Outermost = nullptr;
  for (; Address->is(Op::Element); Address = Address->A)
    Outermost = Address;
  // An array of one element may be used as a flexible array member.
  return Outermost && Outermost->C && Outermost->C->value() > 1 &&
                 Address->is(Op::Field) && !Address->symbol()->IsInUnion
             ? Address
             : nullptr;
}

/// The key of the object at Base. All `extern __shared__` arrays alias, and
/// share the key null.
const Term *objectOf(const Term *Base) {
  return Base->is(Op::Variable) && pointsToShared(Base) &&
                 Base->symbol()->IsExtern
             ? nullptr
             : Base;
}

class Planner {
public:
  Planner(Plan &Out, ArrayRef<Watch> Watched)
      : Out(Out), Events(Out.Of.Events), Flags(Out.Of), All(Events.size()),
        Depths(Events.size()) {
    for (const Event &E : Events)
      if (E.Kind == Event::Atomic && E.Does == Event::Raises)
        Maxima.insert(E.Value);
    index();
    for (unsigned I = 0; I < Events.size(); ++I)
      if (Events[I].isExecutable() &&
          (Watched[I] != Watch::No || Flags.isOnFlag(Events[I])))
        add(I).Watched = Watched[I];
    for (const auto [Index, Each] : llvm::enumerate(Out.Items))
      add(Each.At - Events.data())
          .Items.emplace_back(Index, slotOf(Each.Number));
    for (unsigned I = 0; Out.HasAllValues && I < Events.size(); ++I)
      if (Events[I].Kind == Event::Write || Events[I].Kind == Event::Atomic)
        needStore(I);
      else if (Events[I].Operation.isShuffle() && Events[I].Result)
        slotOf(Events[I].Result);
    while (!Work.empty())
      Work.pop_back_val()();
    finish();
  }

private:
  void index() {
    unsigned Depth = 0;
    for (const auto [I, E] : llvm::enumerate(Events)) {
      Depth += (E.Kind == Event::LoopBegin) - (E.Kind == Event::LoopEnd);
      Depths[I] = Depth;
      if (E.Result)
        Yielders[E.Result].push_back(I);
      if (E.Result && E.Kind == Event::Read && E.Result->is(Op::Load))
        Reads[{E.Value, E.Result->version()}] = E.Result;
      if (E.Kind <= Event::OpaqueWrite)
        forEachBase(E.Value, [&, I = I, Kind = E.Kind](const Term *Base) {
          if (Kind <= Event::Atomic)
            Pointers.insert(Base);
          if (Kind == Event::Write || Kind == Event::Atomic ||
              Kind == Event::OpaqueWrite)
            Stores[objectOf(Base)].push_back(I);
        });
    }
  }

  Slot make(PlanRegister New) {
    for (const Slot Operand : {New.A, New.B, New.C})
      if (New.Kind != PlanRegister::Given)
        depend(New, Operand);
    Out.Registers.push_back(New);
    return Out.Registers.size() - 1;
  }

  void depend(PlanRegister &New, Slot Operand) const {
    if (Operand == NoSlot)
      return;
    New.Depth = std::max(New.Depth, Out.Registers[Operand].Depth);
    New.IsRelatched |= Out.Registers[Operand].IsRelatched;
  }

  /// Records the 32 of `assert(offsets[i] % 32 == 0)` as Plan::Granule.
  void noteGranule(const Term *Fact) {
    constexpr int64_t Largest = 4096;
    forEachTerm(Fact, [&](const Term *T) {
      if (const Term *Rest = T->is(Op::Eq) && T->B->isConst(0) ? T->A : nullptr;
          Rest && (Rest->is(Op::Rem) || Rest->is(Op::BitAnd)) &&
          Rest->B->is(Op::Const) && Rest->B->value() <= Largest &&
          anyOperand(Rest->A, [](const Term *Each) {
            return Each->is(Op::Load) && !isInput(*Each);
          }))
        Out.Granule =
            std::max(Out.Granule, Rest->B->value() + Rest->is(Op::BitAnd));
      return T->is(Op::And);
    });
  }

  Slot pathOf(const Guard *Path) {
    SmallVector<const Guard *> New;
    for (; Path && !Out.Paths.contains(Path); Path = Path->Outer)
      New.push_back(Path);
    Slot Outer = Path ? Out.Paths.lookup(Path) : NoSlot;
    for (const Guard *G : llvm::reverse(New)) {
      if (G->Repeats)
        Outer = Out.Loops[loopOf(*G->Repeats)].Inside;
      else
        Outer = make({PlanRegister::Path,
                      0,
                      false,
                      {},
                      nullptr,
                      G,
                      Outer,
                      slotOf(G->Condition)});
      Out.Paths[G] = Outer;
      if (G->Kind == Guard::Assertion)
        noteGranule(G->Condition);
    }
    return Outer;
  }

  unsigned loopOf(const Loop &L) {
    const auto [Known, IsNew] = LoopIndices.try_emplace(&L, Out.Loops.size());
    const unsigned Index = Known->second;
    if (!IsNew)
      return Index;
    Out.Loops.push_back(
        {&L, make({PlanRegister::Latched, static_cast<uint8_t>(L.Depth + 1)})});
    Out.Loops.back().Polls = Flags.polls(L);
    Work.emplace_back([this, &L, Index] {
      add(L.Begin).Repeats = Index;
      All[L.End] = Instruction{&Events[L.End]};
      All[L.End]->Repeats = Index;
      for (const Guard *Stays : L.Stays)
        if (Stays->Kind != Guard::Assertion) {
          const Slot Condition = slotOf(Stays->Condition);
          Out.Loops[Index].Stays.emplace_back(Stays, Condition);
        }
    });
    return Index;
  }

  Instruction &add(unsigned Index) {
    if (All[Index])
      return *All[Index];
    const Event &E = Events[Index];
    Instruction &New = All[Index].emplace(Instruction{&E});
    New.Path = pathOf(E.Path);
    New.Value = slotOf(E.Value);
    New.IsOnFlag = Flags.isOnFlag(E);
    New.Waits = Flags.isWait(E);
    New.TakesTicket =
        New.Waits && E.Kind == Event::Atomic &&
        (E.Does == Event::Increments ||
         (E.Does == Event::Adds && E.Stored && E.Stored->isConst(1)));
    Out.HasTickets |= New.TakesTicket;
    New.ReadsMaximum = E.Kind == Event::Read && Maxima.contains(E.Value);
    if (E.Operation.isShuffle())
      New.Stored = slotOf(E.Stored);
    if (E.Takes)
      addStep(New);
    if (!E.isAccess() && E.Kind != Event::Local)
      return New;
    if (const Term *Field = arrayField(E.Value);
        Field && Field->symbol()->size()) {
      New.Field = Field->symbol();
      New.FieldStart = slotOf(Field);
    }
    if (Out.Of.hasIntSubscript(E.Value))
      New.IntSubscript = slotOf(E.Value->B);
    const Symbol *Pointer = declarationOf(*baseOf(E.Value));
    New.MayBeStale =
        E.Kind == Event::Read && !E.IsVolatile &&
        (E.IsNonCoherent || (Pointer && Pointer->is(Symbol::Restrict)));
    Out.HasNarrowAtomics |=
        E.Kind == Event::Atomic && E.Operation.Threads < GridScope;
    if (New.IsOnFlag ||
        (E.Kind == Event::Write && E.Stored &&
         (E.Stored->is(Op::Const) || E.Stored->isRealConstant())))
      Work.emplace_back([this, Index] { needStore(Index); });
    return New;
  }

  void addStep(Instruction &New) {
    const Event &E = *New.Of;
    for (auto [Own, Operand] : llvm::zip(New.Operands, E.Takes->operands()))
      Own = slotOf(Operand);
    const Guard *Around = iterationOf(E.Path);
    New.IsRepeated =
        Around && Around->Repeats->endDependsOn(
                      [&](const Term *T) { return T == E.Result; });
    forEachTerm(E.Takes->Bytes, [&](const Term *T) {
      const bool IsFree = isInput(*T) || T->is(Op::Load);
      New.Sources += IsFree ? static_cast<size_t>(llvm::hash_value(T)) : 0;
      return !IsFree;
    });
    Out.HasSteps = true;
    Out.HasBarrierSteps |= E.Takes->countsArrivals();
    Out.UsesCluster |= E.Takes->Blocks || E.Takes->Kind == Step::ClusterArrive;
  }

  /// Takes `make_int2(a, b)` apart, so that its fields can be read back.
  void addPieces(const Term *Value, Piece Whole, SmallVectorImpl<Piece> &Into) {
    if (!Value->is(Op::With) || !Value->B->is(Op::Key) ||
        Value->B->symbol()->size() == 0) {
      Whole.Value = slotOf(Value);
      return Into.push_back(Whole);
    }
    addPieces(Value->A, Whole, Into);
    const Symbol &Field = *Value->B->symbol();
    addPieces(Value->C,
              {NoSlot, Whole.Offset + Field.offset(), Field.size(),
               Field.numberType()},
              Into);
  }

  void needStore(unsigned Index) {
    const Event &E = Events[Index];
    Instruction &Store = add(Index);
    if (!E.Stored || !Store.Pieces.empty())
      return;
    SmallVector<Piece, 1> Pieces;
    addPieces(E.Stored, {NoSlot, 0, E.Bytes, E.Type}, Pieces);
    Store.Pieces = std::move(Pieces);
    Store.Operand = slotOf(E.Operand);
  }

  void needContents(const Term *Address) {
    forEachBase(Address, [&](const Term *Base) {
      if (Needed.insert(objectOf(Base)).second)
        for (const unsigned Index : Stores.lookup(objectOf(Base)))
          Work.emplace_back([this, Index] { needStore(Index); });
    });
  }

  NumberType typeOf(const Term &T) const {
    if (Pointers.contains(&T))
      return {NumberType::Pointer, 8};
    if (const Symbol *Named = declarationOf(T))
      return Named->numberType();
    if (T.is(Op::Unknown) && T.B)
      return NumberType::ofCode(T.B->value());
    if (T.is(Op::Part) && T.B->is(Op::Field))
      return T.B->symbol()->numberType();
    return T.is(Op::Part) ? NumberType{NumberType::Signed, 4} : NumberType();
  }

  /// The result of the Read event that yields a load, or the struct that it is
  /// a field of; else null. Adds the field's offset to Offset.
  const Term *readOf(const Term &Load, int64_t &Offset) const {
    for (const Term *At = Load.A;; At = At->A) {
      if (const Term *Whole = Reads.lookup({At, Load.version()}))
        return Whole;
      if (!At->is(Op::Field))
        return nullptr;
      Offset += At->symbol()->offset();
    }
  }

  /// A register that events set. They yield the term Whole, and T is its part
  /// at Offset.
  Slot latched(const Term &T, const Term *Whole, int64_t Offset) {
    const SmallVector<unsigned, 1> By = Yielders.lookup(Whole);
    PlanRegister New{PlanRegister::Latched, 0, By.size() > 1, typeOf(T), &T};
    for (const unsigned Index : By)
      New.Depth = std::max<unsigned>(New.Depth, Depths[Index]);
    const Slot Own = make(New);
    for (const unsigned Index : By)
      Work.emplace_back([=, &T] {
        const Event &E = Events[Index];
        Instruction &Yielder = add(Index);
        if (E.Kind == Event::Read) {
          const NumberType Type =
              &T == Whole && !Pointers.contains(&T) ? E.Type : New.Type;
          Yielder.Pieces.push_back(
              {Own, Offset, &T == Whole ? E.Bytes : T.A->symbol()->size(),
               Type});
        } else {
          Yielder.Result = Own;
        }
        if (E.isAccess())
          needContents(E.Value);
        else
          Yielder.Operand = slotOf(E.Operand);
      });
    return Own;
  }

  Slot carried(const Term &T) {
    const Carry &Variable = T.carry();
    const unsigned Index = loopOf(*Variable.In);
    const Slot Own = make(
        {PlanRegister::Latched, static_cast<uint8_t>(Variable.In->Depth + 1)});
    Work.emplace_back([this, &T, &Variable, Index, Own] {
      const Term *Next = Variable.Next ? Variable.Next : &T;
      PlanLoop::Variable New{Own, slotOf(Variable.Initial), slotOf(Next)};
      const auto IsSteady = [&](Slot Value) {
        return Out.Registers[Value].Depth <= Variable.In->Depth;
      };
      if ((Next->is(Op::Add) || Next->is(Op::Sub) || Next->is(Op::Offset)) &&
          Next->A == &T && IsSteady(slotOf(Next->B))) {
        New.Step = slotOf(Next->B);
        New.Stride = Next->is(Op::Offset) ? Next->stride()
                     : Next->is(Op::Add)  ? 1
                                          : -1;
      }
      New.IsClosed = !anyOperand(Next, [&](const Term *Part) {
        return Part != &T && !Part->isOperator() && !IsSteady(slotOf(Part));
      });
      Out.Loops[Index].Variables.push_back(New);
    });
    return Own;
  }

  Slot afterLoop(const Term &T) {
    const unsigned Index = loopOf(T.loop());
    const Slot Own =
        make({PlanRegister::Latched, static_cast<uint8_t>(T.loop().Depth)});
    Work.emplace_back([this, &T, Index, Own] {
      const Slot Value = slotOf(T.A);
      Out.Loops[Index].Results.emplace_back(Own, Value);
    });
    return Own;
  }

  /// Records the fields and subscripts from a local aggregate to the part that
  /// a key or an address names.
  void addSubscripts(const Term *Key, PlanRegister &New) {
    SmallVector<std::pair<const Symbol *, Slot>> Steps;
    size_t Inexact = 1;
    bool IsPunned = false;
    if (Key->is(Op::Key) || Key->is(Op::Const))
      Steps.emplace_back(Key->is(Op::Key) ? Key->symbol() : nullptr,
                         Key->is(Op::Key) ? NoSlot : slotOf(Key));
    else
      for (Inexact = 0; !IsPunned && !isPrivateBase(Key); Key = Key->A) {
        IsPunned = !Key->is(Op::Element) &&
                   (!Key->is(Op::Field) || Key->symbol()->IsInUnion);
        if (Key->is(Op::Field))
          Steps.emplace_back(Key->symbol(), NoSlot);
        else if (Key->is(Op::Element))
          Steps.emplace_back(nullptr, slotOf(Key->B));
        if (Key->is(Op::Element) && !Key->B->is(Op::Const))
          Inexact = Steps.size();
      }
    // The tracer has already resolved the path up to the first non-constant
    // subscript.
    Steps.truncate(Inexact);
    New.Offset = static_cast<int64_t>(Out.Subscripts.size());
    New.Steps = IsPunned || Steps.empty() ? -1 : static_cast<int>(Steps.size());
    for (const auto &Each : llvm::reverse(Steps)) {
      depend(New, Each.second);
      Out.Subscripts.push_back(Each);
    }
  }

  Slot computed(const Term &T) {
    PlanRegister New{PlanRegister::Computed, 0, false, typeOf(T), &T};
    if (!T.is(Op::Allocation))
      New.A = slotOf(T.A);
    if (T.is(Op::With) || T.is(Op::Part) || T.is(Op::Overwritten)) {
      New.B = slotOf(T.is(Op::With)          ? T.C
                     : T.is(Op::Overwritten) ? T.B
                                             : nullptr);
      addSubscripts(T.is(Op::Overwritten) ? T.C : T.B, New);
    } else if (!T.is(Op::Allocation)) {
      New.B = slotOf(T.B);
      New.C = T.is(Op::Select) ? slotOf(T.C) : NoSlot;
    }
    Out.UsesCluster |= T.is(Op::Offset) &&
                       T.stride() == int64_t{1} << RankShift &&
                       T.mentions(Term::SharedMemory);
    if (T.is(Op::Field))
      New.Offset = T.symbol()->offset();
    for (const auto &[Data, Other] : {std::pair(T.A, T.B), {T.B, T.A}})
      if ((T.is(Op::Lt) || T.is(Op::Eq)) && Data->mentions(Term::Memory) &&
          Other->is(Op::Const) &&
          !llvm::is_contained(Out.Constants, Other->value()))
        Out.Constants.push_back(Other->value());
    return make(New);
  }

  Slot newSlot(const Term &T) {
    if (T.is(Op::Carried))
      return carried(T);
    if (T.is(Op::AfterLoop))
      return afterLoop(T);
    if (isInput(T) && !(T.is(Op::Load) && Stores.contains(baseOf(T.A)))) {
      Out.Inputs.push_back(
          make({PlanRegister::Given, 0, false, typeOf(T), &T, nullptr,
                static_cast<Slot>(Out.Inputs.size())}));
      return Out.Inputs.back();
    }
    int64_t Offset = 0;
    if (const Term *Whole = T.is(Op::Load) ? readOf(T, Offset) : &T;
        Whole && Yielders.contains(Whole))
      return latched(T, Whole, Offset);
    if (T.is(Op::Load))
      needContents(T.A);
    return computed(T);
  }

  Slot slotOf(const Term *T) {
    if (!T)
      return NoSlot;
    if (const auto Known = Slots.find(T); Known != Slots.end())
      return Known->second;
    const Slot New = newSlot(*T);
    return Slots[T] = New;
  }

  bool isCounted(const PlanLoop &L) {
    const Term *Test =
        L.Stays.size() == 1 ? L.Stays.front().first->Condition : nullptr;
    if (!Test || !(Test->is(Op::Not) ? Test->A : Test)->is(Op::Lt))
      return false;
    return !anyOperand(L.Stays.front().first->Condition, [&](const Term *T) {
      const Slot Own = slotOf(T);
      return !T->isOperator() && Out.Registers[Own].Depth > L.Of->Depth &&
             llvm::none_of(L.Variables, [&](const PlanLoop::Variable &Each) {
               return Each.Now == Own && Each.Step != NoSlot;
             });
    });
  }

  void finish() {
    SmallVector<PlanLoop *> Open;
    // The last instruction that may order memory, and the outermost loop that
    // repeats it.
    size_t Released = 0;
    const PlanLoop *Around = nullptr;
    for (std::optional<Instruction> &Each : All) {
      if (!Each)
        continue;
      const Event &E = *Each->Of;
      if (E.Kind == Event::LoopBegin) {
        Open.push_back(&Out.Loops[Each->Repeats]);
        Open.back()->Begin = Out.Code.size();
      } else if (E.Kind == Event::LoopEnd) {
        Open.back()->IsCounted = isCounted(*Open.back());
        Open.pop_back_val()->End = Out.Code.size();
      } else if (E.Takes) {
        for (PlanLoop *L : Open) {
          L->Synchronises = true;
          L->CountsArrivals |= E.Takes->countsArrivals();
        }
        const size_t Own = E.Takes->Kind == Step::Poll ? 2
                           : E.Takes->countsArrivals() && E.Takes->blocks()
                               ? 1
                               : Open.size();
        for (PlanLoop *L : ArrayRef(Open).drop_back(std::min(Own, Open.size())))
          L->HasInnerPipeline = true;
      } else if (E.Kind == Event::Sync) {
        for (PlanLoop *L : Open) {
          L->Synchronises = true;
          for (const Guard *G = E.Path; G && G->Repeats != L->Of; G = G->Outer)
            L->SynchronisesSometimes |=
                G->Condition->Loops & L->Of->bit() && G->Cause != L->Of->Site;
        }
      }
      Out.Code.push_back(std::move(*Each));
      if (E.Kind == Event::OpaqueCall || E.Takes ||
          E.Operation.ordersMemory() || Out.Code.back().IsOnFlag)
        std::tie(Released, Around) =
            std::pair(Out.Code.size(), Open.empty() ? nullptr : Open.front());
    }
    for (Instruction &Each : llvm::MutableArrayRef(Out.Code).take_front(
             Around ? Around->End : Released))
      Each.MayBeReleased = true;
  }

  Plan &Out;
  ArrayRef<Event> Events;
  FlagAccesses Flags;
  /// The addresses of atomicMax.
  llvm::DenseSet<const Term *> Maxima;
  std::vector<std::optional<Instruction>> All;
  std::vector<uint8_t> Depths;
  llvm::DenseMap<const Term *, Slot> Slots;
  llvm::DenseMap<const Loop *, unsigned> LoopIndices;
  /// The events that yield each term, and those that write each object.
  llvm::DenseMap<const Term *, SmallVector<unsigned, 1>> Yielders, Stores;
  llvm::DenseMap<std::pair<const Term *, int64_t>, const Term *> Reads;
  /// The terms that are used as pointers, and the objects that are read back.
  llvm::DenseSet<const Term *> Pointers, Needed;
  SmallVector<std::function<void()>> Work;
};

} // namespace

Plan::Plan(const Trace &Of, ArrayRef<Watch> Watched, bool HasAllValues,
           ArrayRef<ItemBound> Items)
    : Of(Of), HasAllValues(HasAllValues), Watched(Watched), Items(Items) {
  const Planner Filler(*this, Watched);
}

} // namespace cudatidy
