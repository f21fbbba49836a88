#include "cuda/Ptx.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {

std::optional<PtxOperand> parsePtxOperand(StringRef Text) {
  Text = Text.trim(" \t\n[]");
  PtxOperand Result;
  if (Text.consume_front("%")) {
    if (Text.consumeInteger(10, Result.Position.emplace()))
      return std::nullopt;
    if (Text.empty())
      return Result;
    Text = Text.ltrim();
    if (!Text.consume_front("+"))
      return std::nullopt;
  }
  if (Text.trim().getAsInteger(0, Result.Constant))
    return std::nullopt;
  return Result;
}

/// The size that parts of an opcode such as `v4` and `f32` give, in bytes.
static int64_t sizeOfType(ArrayRef<StringRef> Parts) {
  int64_t Count = 1, Bits = 0;
  for (const StringRef Part : Parts)
    if (int64_t Number = 0; !Part.substr(1).getAsInteger(10, Number))
      (Part.front() == 'v' ? Count : Bits) = std::min<int64_t>(Number, 128);
  return Count * Bits / 8;
}

namespace {
/// Such as `@p ld.shared.u32 %0, [%1]`.
struct Instruction {
  explicit Instruction(StringRef Text) {
    Text = Text.ltrim(" \t\n{}");
    if (const auto [Label, Rest] = llvm::getToken(Text); Label.ends_with(":"))
      Text = Rest.ltrim(" \t\n{}");
    IsPredicated = Text.starts_with("@");
    std::tie(Opcode, Operands) = llvm::getToken(
        IsPredicated ? llvm::getToken(Text).second : Text, " \t\n{[");
    llvm::SplitString(Opcode, Parts, ".");
  }

  bool has(StringRef Part) const { return llvm::is_contained(Parts, Part); }

  StringRef Opcode, Operands;
  /// Those of the opcode.
  SmallVector<StringRef, 8> Parts;
  bool IsPredicated;
};
} // namespace

static std::optional<PtxAccess> accessOf(const Instruction &Own) {
  const auto &[Opcode, Operands, Parts, IsPredicated] = Own;
  SmallVector<StringRef, 8> Rest;
  Operands.substr(Operands.find('[')).split(Rest, ',');
  const std::optional<PtxOperand> Address = parsePtxOperand(Rest.front());
  if (Parts.size() < 3 || !Address || !Address->Position)
    return std::nullopt;
  const auto Has = [&](StringRef Part) { return Own.has(Part); };
  const bool IsShared = Has("shared") || Has("shared::cta");
  if (Parts[0] == "cp") {
    const auto Source =
        Rest.size() > 2 ? parsePtxOperand(Rest[1]) : std::nullopt;
    const auto Bytes = Source ? parsePtxOperand(Rest[2]) : std::nullopt;
    if (!IsShared || !(Has("ca") || Has("cg")) || !Source || !Bytes)
      return std::nullopt;
    return PtxAccess{PtxAccess::AsyncCopy, *Address, *Bytes, *Source};
  }
  // Unlike a copy's, this predicate may pick the one lane that owns an address.
  if (IsPredicated)
    return std::nullopt;
  const PtxAccess::Kinds Kind =
      Opcode.starts_with("ld") ? PtxAccess::Load : PtxAccess::Store;
  if ((Parts[0] == "ldmatrix" || Parts[0] == "stmatrix") && Has("m8n8"))
    return PtxAccess{Kind,
                     *Address,
                     {std::nullopt, 16},
                     {},
                     Has("x4")   ? 32U
                     : Has("x2") ? 16U
                                 : 8U};
  if ((Parts[0] == "ld" || Parts[0] == "st") && IsShared && !Has("async") &&
      !Has("relaxed") && !Has("acquire") && !Has("release"))
    return PtxAccess{Kind, *Address, {std::nullopt, sizeOfType(Parts)}, {}};
  return std::nullopt;
}

SmallVector<PtxAccess, 1> sharedAccessesOfPtx(StringRef Text) {
  SmallVector<PtxAccess, 1> Result;
  if (!Text.contains('[') || Text.contains("bra"))
    return Result;
  for (const StringRef Each : llvm::split(Text, ';'))
    if (const auto Access = accessOf(Instruction(Each)))
      Result.push_back(*Access);
  return Result;
}

static Collective barrierOf(const Instruction &Own) {
  if (Own.has("warp"))
    return {Collective::Handshake, WarpScope};
  // `bar` is `barrier.aligned`. Without that, threads may meet from different
  // instructions. One more operand counts the threads that take part.
  const bool IsAligned = Own.Parts.front() == "bar" || Own.has("aligned");
  const bool IsWhole = Own.Operands.count(',') == (Own.has("red") ? 2U : 0U);
  return IsAligned && IsWhole && !Own.IsPredicated &&
                 (Own.has("sync") || Own.has("red"))
             ? Collective{Collective::Barrier, BlockScope}
             : Collective{Collective::Handshake};
}

static Collective collectiveOf(const Instruction &Own) {
  const StringRef Name = Own.Parts.empty() ? "" : Own.Parts.front();
  if (Name == "bar" || Name == "barrier")
    return barrierOf(Own);
  if (Own.Opcode.contains("mbarrier") ||
      (Own.has("acquire") && Name != "fence") || Own.has("release"))
    return {Collective::Handshake};
  if (Name == "fence" || Name == "membar")
    return {Collective::Fence, Own.has("cta") ? BlockScope : GridScope};
  if (Own.Opcode == "griddepcontrol.wait")
    return {Collective::DependencyWait};
  if (Own.Opcode.starts_with("cp.async.wait_"))
    return {Collective::CopyWait, 1};
  if (Own.Opcode == "cp.async.commit_group")
    return {Collective::CopyCommit, 1};
  if (Own.has("sync") && Own.has("aligned"))
    return Own.IsPredicated ? Collective{Collective::Handshake, WarpScope}
                            : alignedInWarp();
  return {};
}

Collective collectiveOfPtx(StringRef Text) {
  Collective Result;
  for (const StringRef Each : llvm::split(Text, ';')) {
    const Collective Next = collectiveOf(Instruction(Each));
    if (Next.Kind == Collective::Barrier && Text.contains("bra"))
      return {Collective::Handshake};
    if (Next && (!Result || Result.Kind == Collective::Fence ||
                 Result.Kind == Collective::CopyCommit ||
                 Next.Kind == Collective::Barrier ||
                 (Next.Kind == Collective::Handshake &&
                  Result.Kind != Collective::Barrier)))
      Result = Next;
  }
  return Result;
}

} // namespace cudatidy
