#include "cuda/Ptx.h"
#include "cuda/Atomics.h"

#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

int64_t PtxInstruction::bytes() const {
  int64_t Count = 1, Bits = 0;
  for (const StringRef Part : Parts)
    if (int64_t Number = 0; !Part.substr(1).getAsInteger(10, Number))
      (Part.front() == 'v' ? Count : Bits) = std::min<int64_t>(Number, 128);
  return Count * Bits / 8;
}

bool PtxInstruction::hasResult() const {
  if (Operands.empty() || Operands.front().starts_with("["))
    return false;
  if (name() == "bar" || name() == "barrier")
    return has("red");
  return !has("wait_group") && !has("dealloc") &&
         !llvm::is_contained({"bra", "nanosleep", "setmaxnreg", "pmevent"},
                             name());
}

static bool isInWord(char C) {
  return llvm::isAlnum(C) || StringRef("_$%.=").contains(C);
}

/// A statement without the braces and labels before it.
static StringRef withoutLabels(StringRef Text) {
  while (true) {
    Text = Text.ltrim(" \t\r\n{}");
    const StringRef Rest = Text.drop_while(isInWord).ltrim();
    if (!Rest.starts_with(":") || Rest.starts_with("::"))
      return Text;
    Text = Rest.drop_front();
  }
}

static void splitOperands(StringRef Text, SmallVectorImpl<StringRef> &Into) {
  int Depth = 0;
  size_t Start = 0;
  for (const auto [At, C] : llvm::enumerate(Text)) {
    Depth += (C == '{' || C == '[') - (C == '}' || C == ']');
    if (C == ',' && Depth == 0)
      Into.push_back(Text.slice(std::exchange(Start, At + 1), At).trim());
  }
  if (const StringRef Last = Text.substr(Start).trim(); !Last.empty())
    Into.push_back(Last);
}

SmallVector<PtxInstruction, 2> parsePtx(StringRef Text) {
  SmallVector<PtxInstruction, 2> All;
  for (StringRef Rest : llvm::split(Text, ';')) {
    PtxInstruction Next;
    Rest = withoutLabels(Rest);
    if (Rest.consume_front("@"))
      std::tie(Next.Predicate, Rest) = llvm::getToken(Rest);
    std::tie(Next.Opcode, Rest) = llvm::getToken(Rest, " \t\r\n{[");
    llvm::SplitString(Next.Opcode, Next.Parts, ".");
    if (Next.Parts.empty() || Next.Opcode.starts_with("."))
      continue;
    splitOperands(Rest, Next.Operands);
    All.push_back(std::move(Next));
  }
  return All;
}

SmallVector<StringRef, 4> ptxWords(StringRef Operand) {
  SmallVector<StringRef, 4> Words;
  llvm::SplitString(Operand, Words, " \t\r\n(){}[],+|!");
  return Words;
}

std::optional<unsigned> positionOf(StringRef Word) {
  unsigned Position = 0;
  return Word.consume_front("%") &&
                 !Word.split('.').first.getAsInteger(10, Position)
             ? std::optional(Position)
             : std::nullopt;
}

std::optional<PtxAccess> accessOf(const PtxInstruction &Own) {
  const StringRef Name = Own.name();
  if (Own.Operands.size() < 2)
    return std::nullopt;
  if (Name == "cp" && Own.isShared() && (Own.has("ca") || Own.has("cg")) &&
      Own.Operands.size() > 2)
    return PtxAccess{PtxAccess::AsyncCopy, 0};
  const bool Loads = Name.starts_with("ld");
  const PtxAccess::Kinds Kind = Loads ? PtxAccess::Load : PtxAccess::Store;
  if ((Name == "ldmatrix" || Name == "stmatrix") && Own.has("m8n8"))
    return PtxAccess{Kind, Loads, 16,
                     Own.has("x4")   ? 32U
                     : Own.has("x2") ? 16U
                                     : 8U};
  if ((Name == "ld" || Name == "st") && !Own.has("async") &&
      !Own.has("param") && !Own.has("local") && !atomicFormOf(Own))
    return PtxAccess{Kind, Loads, Own.bytes()};
  return std::nullopt;
}

Scope scopeOf(const PtxInstruction &Own) {
  return Own.has("cta")       ? BlockScope
         : Own.has("cluster") ? ClusterScope
                              : GridScope;
}

Collective unalignedBarrier() {
  Collective Barrier{Collective::Barrier, BlockScope};
  Barrier.IsUnaligned = true;
  return Barrier;
}

static Collective barrierOf(const PtxInstruction &Own) {
  if (Own.has("warp"))
    return {Collective::Handshake, WarpScope};
  // `bar` is `barrier.aligned`. Without that, threads may meet from different
  // instructions. One more operand counts the threads that take part.
  const bool IsAligned = Own.Parts.front() == "bar" || Own.has("aligned");
  const bool IsWhole = Own.Operands.size() == (Own.has("red") ? 3U : 1U);
  if (!IsWhole || !Own.Predicate.empty() ||
      !(Own.has("sync") || Own.has("red")))
    return {Collective::Handshake};
  return IsAligned ? Collective{Collective::Barrier, BlockScope}
                   : unalignedBarrier();
}

Collective collectiveOf(const PtxInstruction &Own) {
  const StringRef Name = Own.name();
  if (Name == "bar" || Name == "barrier")
    return barrierOf(Own);
  if (atomicFormOf(Own) || Own.has("proxy"))
    return {};
  if (Name == "tensormap")
    return Own.has("sync") ? alignedInWarp() : Collective();
  if (Own.has("mbarrier_init") || Own.has("inval"))
    return {};
  if (Name != "fence" && (Own.Opcode.contains("mbarrier") ||
                          Own.has("acquire") || Own.has("release")))
    return {Collective::Handshake};
  if (Name == "fence" || Name == "membar")
    return {Collective::Fence, scopeOf(Own)};
  if (Own.Opcode == "griddepcontrol.wait")
    return {Collective::DependencyWait};
  if (Own.Opcode.starts_with("cp.async.wait_"))
    return {Collective::Handshake};
  if (Own.has("sync") && Own.has("aligned"))
    return Own.Predicate.empty() ? alignedInWarp()
                                 : Collective{Collective::Handshake, WarpScope};
  return {};
}

bool branches(ArrayRef<PtxInstruction> All) {
  return llvm::any_of(
      All, [](const PtxInstruction &Each) { return Each.name() == "bra"; });
}

Collective collectiveOf(ArrayRef<PtxInstruction> All) {
  Collective Result;
  for (const PtxInstruction &Each : All) {
    const Collective Next = collectiveOf(Each);
    if (Next.Kind == Collective::Barrier && branches(All))
      return {Collective::Handshake};
    if (Next && (!Result || Result.Kind == Collective::Fence ||

                 Next.Kind == Collective::Barrier ||
                 (Next.Kind == Collective::Handshake &&
                  Result.Kind != Collective::Barrier)))
      Result = Next;
  }
  return Result;
}

} // namespace cudatidy
