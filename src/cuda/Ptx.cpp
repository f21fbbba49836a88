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

static std::optional<PtxAccess> accessOf(StringRef Instruction) {
  const bool IsPredicated = Instruction.starts_with("@");
  if (IsPredicated)
    Instruction = llvm::getToken(Instruction).second;
  const auto [Opcode, Operands] = llvm::getToken(Instruction, " \t\n{[");
  SmallVector<StringRef, 8> Parts, Rest;
  llvm::SplitString(Opcode, Parts, ".");
  Operands.substr(Operands.find('[')).split(Rest, ',');
  const std::optional<PtxOperand> Address = parsePtxOperand(Rest.front());
  if (Parts.size() < 3 || !Address || !Address->Position)
    return std::nullopt;
  const auto Has = [&](StringRef Part) {
    return llvm::is_contained(Parts, Part);
  };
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
  for (const StringRef Instruction : llvm::split(Text, ';'))
    if (const auto Access = accessOf(Instruction.ltrim(" \t\n{}")))
      Result.push_back(*Access);
  return Result;
}

} // namespace cudatidy
