// Special registers, collectives and queries of a group.
#include "cuda/Spaces.h"
#include "tracer/Tracer.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

const Term *Tracer::special(Register Which) {
  const std::array<unsigned, 3> &Size = Out.Shape.Size;
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    if (Which == onAxis(Register::BlockDimX, Axis) && Size[Axis])
      return Pool.constant(Size[Axis]);
    if (Which == onAxis(Register::ThreadX, Axis) && Size[Axis] == 1)
      return Pool.constant(0);
  }
  if (Which == Register::Rank && Size[1] == 1 && Size[2] == 1)
    return special(Register::ThreadX);
  return Pool.special(Which);
}

/// The value of threadIdx or one of its kin.
const Term *Tracer::builtinAggregate(const VarDecl &Variable, Register First) {
  const RecordDecl *Class = Variable.getType()->getAsRecordDecl();
  const Term *Result = Pool.unknownOf(Named.of(&Variable));
  if (Class)
    for (const FieldDecl *Field : Class->fields())
      if (Field->getFieldIndex() < 3)
        Result = Pool.with(Result, key(Field),
                           special(onAxis(First, Field->getFieldIndex())));
  return Result;
}

const Term *Tracer::collective(const CallExpr &E, Collective Operation,
                               const Term *Object, const Arguments &Values) {
  const FunctionDecl &Callee = *E.getDirectCallee();
  const auto Argument = [&](unsigned I) {
    return argumentValue(Callee, Values, I);
  };
  // The operand follows the mask, or the group unless that is the object.
  const unsigned First =
      Operation.HasMask ||
      (!Object && outermostNamespace(Callee) == "cooperative_groups");
  const Term *Mask = !Operation.HasMask ? nullptr
                     : Values.empty()   ? Pool.constant(0xFFFFFFFF)
                                        : Argument(0);
  // `cg::reduce(tile, s[i], op)` takes a reference, and only reads it.
  const bool ReadsOperand =
      First < Values.size() && First < Callee.getNumParams() &&
      Operation.waits() && outermostNamespace(Callee) == "cooperative_groups" &&
      Callee.getParamDecl(First)->getType()->isReferenceType() &&
      !groupScope(Callee.getParamDecl(First)->getType()->getPointeeType());
  const Term *Operand = ReadsOperand ? load(Values[First], *E.getArg(First))
                        : First < Values.size() ? Argument(First)
                                                : Pool.constant(0);
  Event &Sync = emit(Event::Sync, E,
                     Operation.UsesStorage && Object ? peek(Object) : Mask);
  Sync.Operation = Operation;
  Sync.Width = static_cast<int32_t>(Operation.Threads);
  Sync.Type = numberType(E.getType());
  Sync.Operand = Operand;
  Epoch = Pool.fresh();
  const bool IsWhole = Operation.Threads != DynamicScope &&
                       (!Mask || (Mask->is(Op::Const) &&
                                  (Mask->value() & 0xFFFFFFFF) == 0xFFFFFFFF));
  if (Operation.isShuffle()) {
    Sync.Stored = Argument(First + 1);
    if (Operation.HasMask && Values.size() > 3) {
      const std::optional<int64_t> Width = Argument(3)->constant();
      Sync.Width = Width == 0 ? -1 : saturated(Width.value_or(0));
    }
    if (!IsWhole || Sync.Width <= 0)
      return Sync.Result = Pool.unknownFrom(Sync.Operand, Sync.Type);
    return Sync.Result = Pool.shuffled(
               Sync.Site, Operand,
               Operation.Kind == Collective::Shuffle ? Sync.Stored : nullptr,
               Sync.Width);
  }
  // A tile's handle holds the scope of its parent.
  if (Operation.isCreation())
    return Pool.constant(
        Values.empty()
            ? DynamicScope
            : groupScope(E.getArg(0)->IgnoreUnlessSpelledInSource()->getType())
                  .value_or(DynamicScope));
  // Escapes add events, which may move this one.
  const Term *Result = Sync.Result =
      Operation.SameResult && IsWhole
          ? Pool.combined(Sync.Site, Sync.Operand, Operation.Threads)
          : Pool.unknownFrom(Sync.Operand, Sync.Type);
  for (const auto [Parameter, Value] : llvm::zip(Callee.parameters(), Values)) {
    const QualType Pointee = Parameter->getType()->getPointeeType();
    if (!Pointee.isNull() && !groupScope(Pointee) &&
        !(ReadsOperand && Value == Values[First]))
      escape(Value, !Pointee.isConstQualified(), E);
  }
  return Result;
}

/// Of the thread, in a tile or a block.
const Term *Tracer::rankIn(Scope Threads) {
  const Term *Rank = special(Register::Rank);
  return Threads < BlockScope
             ? Pool.binary(Op::Rem, Rank, Pool.constant(Threads))
             : Rank;
}

/// `invoke_one(group, lambda)` runs the lambda in one thread, and orders
/// nothing. Null for any other call of it.
const Term *Tracer::invokeOne(const CallExpr &E, const Arguments &Values) {
  if (Values.size() != 2)
    return nullptr;
  const Scope Threads =
      groupScope(E.getArg(0)->IgnoreUnlessSpelledInSource()->getType())
          .value_or(DynamicScope);
  const CXXRecordDecl *Closure = E.getArg(1)->getType()->getAsCXXRecordDecl();
  if (Threads == DynamicScope || Threads > BlockScope || !Closure ||
      !Closure->isLambda())
    return nullptr;
  branch(
      Pool.binary(Op::Eq, rankIn(Threads), Pool.constant(0)), &E, &E,
      /*Tail=*/false,
      [&] { invoke(E, Closure->getLambdaCallOperator(), Values[1], {}); },
      [] {});
  return Pool.undefined();
}

const Term *Tracer::groupQuery(const CallExpr &E, Scope Threads,
                               const Term *Object) {
  const StringRef Name = nameOf(*E.getDirectCallee());
  const auto Add = [&](const Term *L, const Term *R) {
    return Pool.binary(Op::Add, L, R);
  };
  const auto Mul = [&](const Term *L, const Term *R) {
    return Pool.binary(Op::Mul, L, R);
  };
  const auto Volume = [&](Register X) {
    return Mul(special(X), Mul(special(onAxis(X, 1)), special(onAxis(X, 2))));
  };
  const auto Triple = [&](Register X) {
    const Term *Result = Pool.unknown();
    if (const RecordDecl *Class = E.getType()->getAsRecordDecl())
      for (const FieldDecl *Field : Class->fields())
        Result = Pool.with(Result, key(Field),
                           special(onAxis(X, Field->getFieldIndex() % 3)));
    return Result;
  };
  if (isa<CXXConversionDecl>(E.getDirectCallee()) && Object)
    return peek(Object);
  if (Threads == DynamicScope)
    return Name == "thread_rank" ? Pool.varying(Named.of(&E)) : Pool.unknown();
  const Term *Rank = special(Register::Rank),
             *BlockSize = Volume(Register::BlockDimX);
  const bool IsSize = Name == "size" || Name == "num_threads";
  if (Threads < BlockScope) {
    const Term *Size = Pool.constant(Threads);
    const int64_t Parent = Object ? peek(Object)->constant().value_or(0) : 0;
    const bool IsNested = Parent > 0 && Parent < BlockScope;
    const Term *ParentSize = IsNested ? Pool.constant(Parent) : BlockSize;
    if (Name == "thread_rank")
      return rankIn(Threads);
    if (Name == "meta_group_rank")
      return Pool.binary(
          Op::Div, IsNested ? Pool.binary(Op::Rem, Rank, ParentSize) : Rank,
          Size);
    if (Name == "meta_group_size")
      return Pool.binary(Op::Div, Add(ParentSize, Pool.constant(Threads - 1)),
                         Size);
    return IsSize ? Size : Pool.unknown();
  }
  if (Threads == BlockScope) {
    if (Name == "thread_index")
      return Triple(Register::ThreadX);
    if (Name == "group_index")
      return Triple(Register::BlockX);
    if (Name == "group_dim" || Name == "dim_threads")
      return Triple(Register::BlockDimX);
    return Name == "thread_rank" ? Rank : IsSize ? BlockSize : Pool.unknown();
  }
  const Term *BlockRank = Threads == ClusterScope
                              ? special(Register::ClusterRank)
                              : Add(special(Register::BlockX),
                                    Mul(special(Register::GridDimX),
                                        Add(special(Register::BlockY),
                                            Mul(special(Register::GridDimY),
                                                special(Register::BlockZ)))));
  const Term *Blocks = Threads != ClusterScope ? Volume(Register::GridDimX)
                                               : Volume(Register::ClusterDimX);
  if (Name == "dim_blocks" && Threads == ClusterScope)
    return Triple(Register::ClusterDimX);
  if (Name == "thread_rank")
    return Add(Mul(BlockRank, BlockSize), Rank);
  if (Name == "block_rank")
    return BlockRank;
  return Name == "num_blocks" ? Blocks
         : IsSize             ? Mul(Blocks, BlockSize)
                              : Pool.unknown();
}

} // namespace cudatidy
