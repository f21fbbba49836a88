#include "cuda/Collectives.h"

#include "cuda/Spaces.h"
#include "cuda/Steps.h"
#include "support/LlvmCompat.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringSwitch.h"

namespace cudatidy {

static Collective sameResult(Collective C) {
  C.SameResult = true;
  return C;
}

static Collective tallied(Collective C, Collective::Tallies Tally) {
  C.Tally = Tally;
  return sameResult(C);
}

static Collective matching(Collective C) {
  C.Tally = Collective::Match;
  return C;
}

static Collective masked(Collective::Kinds Kind) {
  return {Kind, WarpScope, /*HasMask=*/true};
}

static Collective intrinsic(StringRef Name) {
  if (Name.starts_with("__reduce_") && Name.ends_with("_sync"))
    return tallied(masked(Collective::Vote),
                   Name == "__reduce_add_sync"   ? Collective::Sum
                   : Name == "__reduce_min_sync" ? Collective::Least
                   : Name == "__reduce_max_sync" ? Collective::Greatest
                                                 : Collective::NoTally);
  return llvm::StringSwitch<Collective>(Name)
      .Case("__syncthreads_or",
            tallied({Collective::Barrier, BlockScope}, Collective::Any))
      .Case("__syncthreads_and",
            tallied({Collective::Barrier, BlockScope}, Collective::All))
      .Case("__syncthreads_count",
            tallied({Collective::Barrier, BlockScope}, Collective::Count))
      .Case("__syncthreads", sameResult({Collective::Barrier, BlockScope}))
      .Case("__barrier_sync", unalignedBarrier())
      .Case("__syncwarp", masked(Collective::Barrier))
      .Case("__shfl_sync", masked(Collective::Shuffle))
      .Case("__shfl_up_sync", masked(Collective::ShuffleUp))
      .Case("__shfl_down_sync", masked(Collective::ShuffleDown))
      .Case("__shfl_xor_sync", masked(Collective::ShuffleXor))
      .Case("__all_sync", tallied(masked(Collective::Vote), Collective::All))
      .Case("__any_sync", tallied(masked(Collective::Vote), Collective::Any))
      .Case("__uni_sync", sameResult(masked(Collective::Vote)))
      .Case("__ballot_sync",
            tallied(masked(Collective::Vote), Collective::Ballot))
      .Case("__match_all_sync", sameResult(masked(Collective::Vote)))
      .Case("__match_any_sync", matching(masked(Collective::Vote)))
      .Case("cudaGridDependencySynchronize", {Collective::DependencyWait})
      .Case("__pipeline_wait_prior", {Collective::Handshake})
      .Case("__barrier_sync_count", {Collective::Handshake})
      .Case("__threadfence_block", {Collective::Fence, BlockScope})
      .StartsWith("__threadfence", {Collective::Fence, GridScope})
      .Case("__nv_atomic_thread_fence", {Collective::Fence, GridScope})
      .StartsWith("__mbarrier_", {Collective::Handshake})
      .StartsWith("__cluster_barrier_", {Collective::Handshake})
      .StartsWith("__nvvm_bar", {Collective::Handshake})
      .Default({});
}

static Collective groupMethod(StringRef Name, Scope Threads) {
  return llvm::StringSwitch<Collective>(Name)
      .Case("sync", {Collective::Barrier, Threads})
      .Case("shfl", {Collective::Shuffle, Threads})
      .Case("shfl_up", {Collective::ShuffleUp, Threads})
      .Case("shfl_down", {Collective::ShuffleDown, Threads})
      .Case("shfl_xor", {Collective::ShuffleXor, Threads})
      .Case("any", tallied({Collective::Vote, Threads}, Collective::Any))
      .Case("all", tallied({Collective::Vote, Threads}, Collective::All))
      .Case("ballot", tallied({Collective::Vote, Threads}, Collective::Ballot))
      .Case("match_all", sameResult({Collective::Vote, Threads}))
      .Case("match_any", matching({Collective::Vote, Threads}))
      // In the headers a block's wait is its sync(), and a grid's arrival
      // starts with one.
      .Case("barrier_arrive",
            Threads == GridScope    ? Collective{Collective::Barrier, Threads}
            : Threads == BlockScope ? Collective()
                                    : Collective{Collective::Handshake})
      .Case("barrier_wait", Threads == BlockScope
                                ? Collective{Collective::Barrier, Threads}
                                : Collective{Collective::Handshake})
      .Default({});
}

static Collective groupFunction(StringRef Name, const CallExpr &Call) {
  const Scope Made = groupScope(Call.getType()).value_or(DynamicScope);
  // The block's scratch memory is set up with a barrier, below sm_80.
  if (Name == "this_thread_block" && Call.getNumArgs() > 0)
    return {Collective::WaitingCreation, BlockScope};
  if (Name == "this_thread_block" || Name == "this_grid" ||
      Name == "this_cluster")
    return {Collective::Creation, Made};
  if (Call.getNumArgs() == 0)
    return {};
  const std::optional<Scope> Group =
      groupScope(Call.getArg(0)->IgnoreUnlessSpelledInSource()->getType());
  if (!Group)
    return {};
  if (Name == "tiled_partition")
    return Made > WarpScope && *Group == BlockScope
               ? Collective{Collective::WaitingCreation, BlockScope}
               : Collective{Collective::Creation, Made};
  return llvm::StringSwitch<Collective>(Name)
      .Case("binary_partition", {Collective::WaitingCreation, *Group})
      .Case("labeled_partition", {Collective::WaitingCreation, *Group})
      .Case("sync", {Collective::Barrier, *Group})
      .Case("wait", {Collective::Barrier, *Group})
      .Case("wait_prior", {Collective::Barrier, *Group})
      .Case("reduce", sameResult({Collective::Reduction, *Group}))
      .Case("invoke_one_broadcast", sameResult({Collective::Vote, *Group}))
      .StartsWith("reduce_", {Collective::Reduction, *Group})
      .StartsWith("inclusive_scan", {Collective::Primitive, *Group})
      .StartsWith("exclusive_scan", {Collective::Primitive, *Group})
      .Default({});
}

bool isCubCollective(const CXXRecordDecl &Class) {
  static const llvm::StringSet<> Classes = {"BlockAdjacentDifference",
                                            "BlockDiscontinuity",
                                            "BlockExchange",
                                            "BlockHistogram",
                                            "BlockLoad",
                                            "BlockMergeSort",
                                            "BlockRadixRank",
                                            "BlockRadixRankMatch",
                                            "BlockRadixRankMatchEarlyCounts",
                                            "BlockRunLengthDecode",
                                            "BlockRadixSort",
                                            "BlockReduce",
                                            "BlockScan",
                                            "BlockShuffle",
                                            "BlockStore",
                                            "WarpExchange",
                                            "WarpLoad",
                                            "WarpMergeSort",
                                            "WarpReduce",
                                            "WarpScan",
                                            "WarpStore"};
  return Classes.contains(nameOf(Class)) && isSystem(Class) &&
         StringRef(Class.getQualifiedNameAsString()).contains("cub::");
}

StringRef enumeratorOf(ArrayRef<TemplateArgument> Arguments) {
  for (const TemplateArgument &Argument : Arguments) {
    if (Argument.getKind() != TemplateArgument::Integral)
      continue;
    if (const auto *Algorithms = dyn_cast_or_null<EnumDecl>(
            Argument.getIntegralType()->getAsTagDecl()))
      for (const EnumConstantDecl *Algorithm : Algorithms->enumerators())
        if (llvm::APSInt::isSameValue(Algorithm->getInitVal(),
                                      Argument.getAsIntegral()))
          return Algorithm->getName();
  }
  return "";
}

static StringRef enumeratorOf(const ClassTemplateSpecializationDecl &Class) {
  return enumeratorOf(Class.getTemplateArgs().asArray());
}

static bool isTimeSliced(const ClassTemplateSpecializationDecl &Exchange) {
  const TemplateArgumentList &Arguments = Exchange.getTemplateArgs();
  return Arguments.size() < 4 ||
         Arguments[3].getKind() != TemplateArgument::Integral ||
         Arguments[3].getAsIntegral().getBoolValue();
}

static Collective cubMethod(const ClassTemplateSpecializationDecl &Class,
                            StringRef Method, unsigned Operands) {
  const StringRef Name = nameOf(Class);
  // Loads and stores exchange data only in their transposing algorithms.
  if (Method.empty() || Method == "PrivateStorage" ||
      Method == "InitHistogram" || Method == "RunLengthDecode" ||
      (Method == "Composite" && enumeratorOf(Class) == "BLOCK_HISTO_ATOMIC") ||
      Method.starts_with("get_") ||
      ((Name.ends_with("Load") || Name.ends_with("Store")) &&
       !enumeratorOf(Class).contains("TRANSPOSE")))
    return {};
  Collective Result{Collective::Primitive, BlockScope};
  if (Name.starts_with("Block")) {
    Result.UsesStorage = enumeratorOf(Class) != "BLOCK_HISTO_ATOMIC";
    // Each round of a merge starts with a barrier.
    if (Name == "BlockMergeSort")
      Result.Kind = Collective::Barrier;
    if (enumeratorOf(Class).ends_with("WARP_TRANSPOSE") ||
        (Name == "BlockExchange" && Method.contains("WarpStriped") &&
         !isTimeSliced(Class)))
      Result.Threads = WarpScope;
    return Result;
  }
  const TemplateArgumentList &Arguments = Class.getTemplateArgs();
  const unsigned Lanes = Name == "WarpReduce" || Name == "WarpScan"  ? 1
                         : Name == "WarpLoad" || Name == "WarpStore" ? 3
                                                                     : 2;
  Result.Threads = DynamicScope;
  if (Lanes < Arguments.size() &&
      Arguments[Lanes].getKind() == TemplateArgument::Integral &&
      Arguments[Lanes].getAsIntegral().isPowerOf2())
    Result.Threads = Arguments[Lanes].getAsIntegral().getLimitedValue(32);
  Result.SameResult = Method == "Broadcast";
  // Without a count of valid items, it shuffles down from every lane.
  if (Name == "WarpReduce" && Result.Threads != DynamicScope &&
      Operands == (Method == "Reduce" ? 2 : 1))
    Result.Kind = Collective::Reduction;
  return Result;
}

bool isOwnPipeline(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type.getNonReferenceType()->getAsCXXRecordDecl());
  return Class && nameOf(*Class) == "pipeline" &&
         outermostNamespace(*Class) == "cuda" &&
         enumeratorOf(*Class) == "thread_scope_thread";
}

/// What waits in libcu++. The tracer asks for its steps first, so this counts
/// only where it has none: for a barrier in global memory, say.
static bool isHandshake(const FunctionDecl &Callee) {
  static const llvm::StringSet<> Waits = {"wait",
                                          "wait_parity",
                                          "arrive_and_wait",
                                          "arrive",
                                          "arrive_and_drop",
                                          "count_down",
                                          "try_wait",
                                          "try_wait_for",
                                          "try_wait_until",
                                          "try_wait_parity",
                                          "try_wait_parity_for",
                                          "try_wait_parity_until",
                                          "acquire",
                                          "try_acquire",
                                          "try_acquire_for",
                                          "try_acquire_until",
                                          "consumer_wait",
                                          "consumer_wait_for",
                                          "consumer_wait_until",
                                          "pipeline_consumer_wait_prior",
                                          "atomic_wait",
                                          "atomic_wait_explicit"};
  return outermostNamespace(Callee) == "cuda" &&
         (Waits.contains(nameOf(Callee)) ||
          llvm::any_of(stepsOf(Callee), [](const StepForm &Each) {
            return Each.Made.Kind != Step::Copy;
          }));
}

bool StatedFact::isAbout(const NamedDecl &Declaration) const {
  return Function == nameOf(Declaration) ||
         (StringRef(Function).ends_with(nameOf(Declaration)) &&
          Function == Declaration.getQualifiedNameAsString());
}

bool ProjectNames::has(const llvm::StringSet<> &Names,
                       const NamedDecl &Declaration) {
  return !Names.empty() &&
         (Names.contains(nameOf(Declaration)) ||
          Names.contains(Declaration.getQualifiedNameAsString()));
}

Collective collectiveOf(const CXXConstructExpr &Construction) {
  const CXXRecordDecl &Class = *Construction.getConstructor()->getParent();
  return nameOf(Class) == "BlockRunLengthDecode" &&
                 Construction.getNumArgs() > 1 && isCubCollective(Class)
             ? Collective{Collective::Primitive, BlockScope}
             : Collective();
}

Collective alignedInWarp() {
  Collective Result{Collective::Primitive, WarpScope};
  Result.NeedsAll = true;
  return Result;
}

Collective collectiveOf(const CallExpr &Call, const ProjectNames &Names) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return {};
  if (ProjectNames::has(Names.Barriers, *Callee))
    return {Collective::Barrier, BlockScope};
  if (ProjectNames::has(Names.WarpCollectives, *Callee))
    return {Collective::Primitive, WarpScope};
  const StringRef Name = nameOf(*Callee);
  if (const auto *Member =
          dyn_cast<MemberExpr>(Call.getCallee()->IgnoreParenImpCasts())) {
    QualType Object = Member->getBase()->IgnoreParenImpCasts()->getType();
    if (Object->isPointerType())
      Object = Object->getPointeeType();
    if (const std::optional<Scope> Threads = groupScope(Object))
      return groupMethod(Name, *Threads);
    const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
        Object->getAsCXXRecordDecl());
    // A primitive's calls of its own methods are its own business.
    if (Class && isCubCollective(*Class) &&
        !isa<CXXThisExpr>(Member->getBase()->IgnoreParenCasts()))
      return cubMethod(*Class, Name, Call.getNumArgs());
  }
  if (outermostNamespace(*Callee) == "cuda" &&
      (Name == "atomic_thread_fence" || Name == "fence"))
    return {Collective::Fence, GridScope};
  // It ends with its group's sync().
  if (outermostNamespace(*Callee) == "cuda" && Name == "make_pipeline" &&
      Call.getNumArgs() > 1)
    return {Collective::Barrier, BlockScope};
  if (isHandshake(*Callee))
    return {Collective::Handshake};
  const StringRef Namespace = outermostNamespace(*Callee);
  if (Namespace == "cooperative_groups") {
    if (const auto *Static = dyn_cast<CXXMethodDecl>(Callee)) {
      const StringRef Group = nameOf(*Static->getParent());
      if (Group == "thread_block" || Group == "cluster_group")
        return groupMethod(Name,
                           Group == "thread_block" ? BlockScope : ClusterScope);
    }
    return groupFunction(Name, Call);
  }
  if (Namespace == "cub" && Name == "CTA_SYNC")
    return {Collective::Barrier, BlockScope};
  return Namespace.empty() || Namespace == BuiltinNamespace ? intrinsic(Name)
                                                            : Collective();
}

std::string asmText(const GCCAsmStmt &Ptx) {
  std::string Text = asmString(Ptx);
  // The dialect hides the operands of a long text from Clang.
  std::replace(Text.begin(), Text.end(), '`', '%');
  for (const auto &[Open, Close] :
       {std::pair<StringRef, StringRef>("//", "\n"), {"/*", "*/"}})
    for (size_t At = 0; (At = Text.find(Open, At)) != std::string::npos;) {
      const size_t End = Text.find(Close, At);
      Text.replace(At, End == std::string::npos ? End : End + Close.size() - At,
                   " ");
    }
  return Text;
}

std::optional<Register> builtinVariable(const ValueDecl &Variable) {
  if (!Variable.getDeclContext()->getRedeclContext()->isTranslationUnit())
    return std::nullopt;
  return llvm::StringSwitch<std::optional<Register>>(nameOf(Variable))
      .Case("threadIdx", Register::ThreadX)
      .Case("blockIdx", Register::BlockX)
      .Case("blockDim", Register::BlockDimX)
      .Case("gridDim", Register::GridDimX)
      .Default(std::nullopt);
}

} // namespace cudatidy
