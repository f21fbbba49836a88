// Executes inline PTX: its integer arithmetic and predicates, its accesses to
// shared memory and its collectives.
#include "tracer/Tracer.h"
#include "values/Origin.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {

/// Such as "tid.x". Null for one that does not say where the thread is.
const Term *Tracer::ptxRegister(StringRef Name) {
  if (Name == "laneid")
    return lane();
  if (Name == "warpid")
    return Pool.binary(Op::Div, special(Register::Rank),
                       Pool.constant(WarpScope));
  if (Name == "cluster_ctarank")
    return special(Register::ClusterRank);
  for (const auto &[Vector, First] : {std::pair("tid.", Register::ThreadX),
                                      std::pair("ctaid.", Register::BlockX),
                                      std::pair("ntid.", Register::BlockDimX),
                                      std::pair("nctaid.", Register::GridDimX)})
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      if (Name == std::string(Vector) + "xyz"[Axis])
        return special(onAxis(First, Axis));
  return clusterRegister(Name);
}

/// Empty for a real number's type.
static std::optional<IntType> typeOf(StringRef Part) {
  unsigned Bits = 1;
  if (Part != "pred" && (!StringRef("sub").contains(Part.front()) ||
                         Part.drop_front().getAsInteger(10, Bits)))
    return std::nullopt;
  return IntType{Bits, Part.front() == 's'};
}

class Tracer::Assembly {
public:
  Assembly(Tracer &Owner, const GCCAsmStmt &Ptx)
      : Owner(Owner), Pool(Owner.Pool), Ptx(Ptx), Text(asmText(Ptx)),
        Code(parsePtx(Text)), Branches(branches(Code)) {}

  void run() {
    readOperands();
    for (const PtxInstruction &Each : Code)
      execute(Each);
    if (collectiveOf(Code)) {
      Owner.Epoch = Pool.fresh();
    } else if (!Code.empty() && Code.front().Predicate.empty() &&
               llvm::is_contained({"exit", "trap"}, Code.front().name())) {
      Owner.depart(Code.front().name() == "exit" ? Guard::Exit
                                                 : Guard::Assertion,
                   nullptr, &Ptx);
    }
    const bool Shuffles = StringRef(Text).contains("shfl.");
    for (const auto [I, Target] : llvm::enumerate(Targets))
      Owner.store(Target,
                  Shuffles ? Pool.shuffled(Owner.Named.of(&Ptx), Pool.unknown(),
                                           nullptr, WarpScope)
                  : Operands[I] && !Branches ? Operands[I]
                                             : Pool.unknown(),
                  *Ptx.getOutputExpr(I));
  }

private:
  void readOperands() {
    const bool Writes = llvm::any_of(Code, [](const PtxInstruction &Each) {
      return Each.has("st") ||
             llvm::is_contained({"atom", "red", "cp", "stmatrix"},
                                Each.name()) ||
             Each.has("red");
    });
    const bool IsModelled =
        !Branches &&
        llvm::all_of(Code,
                     [](const PtxInstruction &Each) {
                       const std::optional<PtxAccess> Access = accessOf(Each);
                       return Each.name() == "setp" || Each.name() == "mov" ||
                              atomicFormOf(Each) ||
                              (Access && Access->Kind != PtxAccess::AsyncCopy);
                     }) &&
        llvm::any_of(Code, [](const PtxInstruction &Each) {
          return accessOf(Each) || atomicFormOf(Each);
        });
    for (const Expr *Output : Ptx.outputs()) {
      Targets.push_back(Owner.evaluate(Output));
      const bool IsRead = Ptx.isOutputPlusConstraint(Operands.size()) &&
                          Output->getType()->isIntegerType();
      Operands.push_back(IsRead ? Owner.peek(Targets.back(), false) : nullptr);
    }
    for (const Expr *Input : Ptx.inputs()) {
      Operands.push_back(Owner.value(Input));
      if (Input->getType()->isPointerType() && !IsModelled)
        Owner.escape(Operands.back(),
                     Writes &&
                         !Input->getType()->getPointeeType().isConstQualified(),
                     Ptx);
    }
  }

  const Term *&registerNamed(StringRef Word) {
    const std::optional<unsigned> Position = positionOf(Word);
    return Position && *Position < Operands.size() ? Operands[*Position]
                                                   : Registers[Word.ltrim('%')];
  }

  /// Of `%2`, `16`, `!p`, `%laneid` or `[%2+16]`.
  const Term *valueOf(StringRef Operand) {
    const SmallVector<StringRef, 4> Words = ptxWords(Operand);
    if (Words.size() == 2 && Operand.contains('+'))
      return Pool.rawOffset(valueOf(Words[0]), valueOf(Words[1]), 1);
    if (Words.size() != 1)
      return Pool.unknown();
    if (int64_t Number = 0; !Words[0].rtrim('U').getAsInteger(0, Number))
      return Pool.constant(Number);
    // `%1.b0` is a part of a register.
    if (positionOf(Words[0]) && Words[0].contains('.'))
      return Pool.unknown();
    const Term *Value = registerNamed(Words[0]);
    Value = Value ? Value : Owner.ptxRegister(Words[0].ltrim('%'));
    Value = Value ? Value : Pool.unknown();
    return Operand.starts_with("!") ? Pool.negate(Pool.truth(Value)) : Value;
  }

  const Term *compare(StringRef How, const Term *L, const Term *R,
                      IntType Type) {
    const bool IsSwapped = llvm::is_contained({"gt", "hi", "le", "ls"}, How);
    const Term *Test = Pool.binary(How == "eq" || How == "ne" ? Op::Eq : Op::Lt,
                                   IsSwapped ? R : L, IsSwapped ? L : R, Type);
    return llvm::is_contained({"ne", "le", "ls", "ge", "hs"}, How)
               ? Pool.negate(Test)
               : Test;
  }

  /// Null for an instruction whose result is not computed.
  const Term *compute(const PtxInstruction &Own) {
    const StringRef Name = Own.name();
    const std::optional<IntType> Type = typeOf(Own.Parts.back());
    const size_t Count = Own.Operands.size();
    if (!Type || Count < 2)
      return nullptr;
    const auto At = [&](unsigned I) { return valueOf(Own.Operands[I]); };
    const std::optional<IntType> Converted =
        Name == "cvt" && Own.Parts.size() == 3 ? typeOf(Own.Parts[1])
                                               : std::nullopt;
    if (Name == "mov" || Name == "cvta" ||
        (Converted && std::min(Converted->Bits, Type->Bits) >= 32))
      return At(1);
    if (Name == "selp" && Count == 4)
      return Pool.select(Pool.truth(At(3)), At(1), At(2));
    if (Own.Opcode == "bfe.u32" && Count == 4)
      return Owner.bitsOf(At(1), At(2), At(3));
    if (Own.Opcode.starts_with("mad.lo.") && Count == 4)
      return Pool.binary(Op::Add, Pool.binary(Op::Mul, At(1), At(2), *Type),
                         At(3), *Type);
    if (Count != 3)
      return nullptr;
    if (Name == "setp")
      return compare(Own.Parts[1], At(1), At(2), *Type);
    if (Name == "mapa")
      return Owner.inBlock(At(1), At(2));
    const Op Kind = llvm::StringSwitch<Op>(Own.Opcode.rsplit('.').first)
                        .Case("add", Op::Add)
                        .Case("sub", Op::Sub)
                        .Case("mul.lo", Op::Mul)
                        .Case("mul.wide", Op::Mul)
                        .Case("div", Op::Div)
                        .Case("rem", Op::Rem)
                        .Case("min", Op::Min)
                        .Case("max", Op::Max)
                        .Case("shl", Op::Shl)
                        .Case("shr", Op::Shr)
                        .Case("and", Op::BitAnd)
                        .Case("or", Op::BitOr)
                        .Case("xor", Op::BitXor)
                        .Default(Op::Unknown);
    // A count above the width shifts all bits out.
    if (Kind == Op::Shl)
      return Pool.select(
          Pool.binary(Op::Lt, At(2), Pool.constant(Type->Bits), {32, false}),
          Pool.binary(Kind, At(1), At(2), *Type), Pool.constant(0));
    if (Kind == Op::Add && pointsToShared(At(1)))
      return Pool.rawOffset(At(1), At(2), 1);
    return Kind == Op::Unknown ? nullptr
                               : Pool.binary(Kind, At(1), At(2), *Type);
  }

  static NumberType elementOf(const PtxInstruction &Own) {
    const StringRef Part = Own.Parts.back();
    unsigned Bits = 0;
    if (Part.drop_front().getAsInteger(10, Bits) || Bits > 64)
      return {};
    return {Part.front() == 's'   ? NumberType::Signed
            : Part.front() != 'f' ? NumberType::Unsigned
            : Bits >= 32          ? NumberType::Real
                                  : NumberType::Other,
            static_cast<uint8_t>(Bits / 8)};
  }

  /// Returns the value that was in memory.
  const Term *atomic(const PtxInstruction &Own, const AtomicForm &Form) {
    const unsigned Address = Own.hasResult(), Count = Own.Operands.size();
    const auto At = [&](unsigned I) {
      return I < Count ? valueOf(Own.Operands[I]) : Pool.unknown();
    };
    const bool Compares = Form.Does == Event::ReplacesIfEqual;
    return Owner.atomic(
        Ptx, Form, At(Address), elementOf(Own), Own.bytes(),
        Form.Does == Event::OnlyReads ? nullptr : At(Address + 1 + Compares),
        Compares ? At(Address + 1) : nullptr);
  }

  /// Returns what a load of one register gives, or null.
  const Term *access(const PtxInstruction &Own, const PtxAccess &Access) {
    const auto At = [&](unsigned I) { return valueOf(Own.Operands[I]); };
    const Term *Address = At(Access.Address);
    if (Access.Kind == PtxAccess::AsyncCopy) {
      Owner.copy(Ptx, Address, At(1), At(2),
                 /*IsAligned=*/true);
      return nullptr;
    }
    // The lanes of a matrix load meet before it, and after it.
    if (const Collective Operation = collectiveOf(Own))
      synchronise(Operation);
    const llvm::SaveAndRestore Outer(Owner.Path);
    if (Access.Lanes < WarpScope)
      require(Pool.binary(Op::Lt, Owner.lane(), Pool.constant(Access.Lanes)));
    Event &Made =
        Owner.emit(Access.Kind == PtxAccess::Load ? Event::Read : Event::Write,
                   Ptx, Address);
    Made.Bytes = Access.Bytes;
    Made.Alignment = std::clamp<int64_t>(Made.Bytes, 1, 16);
    Made.IsVolatile = Own.has("volatile");
    Made.IsNonCoherent = Own.has("nc");
    const bool IsScalar = elementOf(Own).Bytes == Made.Bytes;
    Made.Type = IsScalar ? elementOf(Own) : NumberType();
    if (Access.Kind == PtxAccess::Load) {
      if (Made.IsVolatile)
        Owner.Epoch = Pool.fresh();
      return Made.Result = IsScalar ? Owner.peek(Address, false) : nullptr;
    }
    Made.Stored = IsScalar ? At(1) : Pool.unknown();
    Owner.poke(Address, Pool.unknown());
    return nullptr;
  }

  void synchronise(const Collective &Operation) {
    Owner.emit(Event::Sync, Ptx).Operation = Operation;
  }

  /// Returns the result of a poll.
  const Term *takeSteps(const PtxInstruction &Own) {
    StepForms Forms = stepsOf(Own);
    if (!Owner.isOfDevice() || !isOfProtocol(Forms))
      Forms.clear();
    if (const Collective Operation = collectiveOf(Own);
        Operation && (Forms.empty() || Operation.NeedsAll))
      synchronise(
          (Branches || accessOf(Own)) && Operation.waits()
              ? Collective{Collective::Handshake, Operation.Threads == WarpScope
                                                      ? WarpScope
                                                      : DynamicScope}
              : Operation);
    const Term *Result = nullptr;
    for (const StepForm &Form : Forms) {
      Step Taken = Owner.fill(Form, Own.Operands.size(), [&](unsigned I) {
        return valueOf(Own.Operands[I]);
      });
      // A text that branches is taken to repeat its poll until that succeeds.
      if (Branches)
        Taken.Kind = Taken.Kind == Step::Poll ? Step::Wait : Step::Unknown;
      Result = Owner.take(Taken, Ptx);
    }
    return Result;
  }

  void require(const Term *Condition) {
    const Symbol *Site = Owner.Named.of(&Ptx);
    if (!Condition->isConst(1))
      Owner.push(Guard::Branch, Condition, Site, Site);
  }

  void execute(const PtxInstruction &Own) {
    const Term *Condition = Own.Predicate.empty()
                                ? Pool.constant(1)
                                : Pool.truth(valueOf(Own.Predicate));
    if (Condition->isConst(0))
      return;
    const llvm::SaveAndRestore Outer(Owner.Path);
    require(Condition);
    const Term *Result = nullptr;
    if (const std::optional<PtxAccess> Access = accessOf(Own);
        Access && !Branches)
      Result = access(Own, *Access);
    else if (const auto Form = atomicFormOf(Own); Form && !Branches)
      Result = atomic(Own, *Form);
    else if (Form)
      Owner.emit(Event::Sync, Ptx).Operation = {Collective::Handshake};
    if (const Term *Polled = takeSteps(Own))
      Result = Polled;
    if (!Own.hasResult())
      return;
    const SmallVector<StringRef, 4> Words = ptxWords(Own.Operands.front());
    for (const auto [I, Word] : llvm::enumerate(Words)) {
      const Term *New = Result              ? Result
                        : Words.size() == 1 ? compute(Own)
                                            : nullptr;
      // Which lane `elect.sync lane|chosen, mask` picks is not specified, but
      // it is the same each time.
      if (Own.name() == "elect" && Own.Operands.size() == 2 &&
          static_cast<int32_t>(
              valueOf(Own.Operands[1])->constant().value_or(0)) == -1)
        New = I == 0 ? Pool.constant(0)
                     : Pool.binary(Op::Eq, Owner.lane(), Pool.constant(0));
      const Term *&Old = registerNamed(Word);
      Old = !New ? nullptr : Old ? Pool.select(Condition, New, Old) : New;
    }
  }

  Tracer &Owner;
  Terms &Pool;
  const GCCAsmStmt &Ptx;
  const std::string Text;
  const SmallVector<PtxInstruction, 2> Code;
  const bool Branches;
  /// The addresses of the outputs.
  Arguments Targets;
  /// The outputs and then the inputs. Here and in Registers, null is unknown.
  Arguments Operands;
  llvm::StringMap<const Term *> Registers;
};

void Tracer::executeAsm(const GCCAsmStmt &Ptx) { Assembly(*this, Ptx).run(); }

} // namespace cudatidy
