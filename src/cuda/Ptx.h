// Reads inline PTX, and says what common instructions do to memory and
// to other threads.
#ifndef CUDA_TIDY_CUDA_PTX_H
#define CUDA_TIDY_CUDA_PTX_H

#include "cuda/Collectives.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace cudatidy {

/// Such as `@!p ld.shared.u32 %0, [%1+4]`. It refers to the text.
struct PtxInstruction {
  /// `!p`, or empty.
  StringRef Predicate;
  StringRef Opcode;
  /// Those of the opcode; there is at least one.
  SmallVector<StringRef, 8> Parts;
  /// `{%0, %1}` and `[%2, {%3}]` are one each.
  SmallVector<StringRef, 6> Operands;

  StringRef name() const { return Parts.front(); }
  bool has(StringRef Part) const { return llvm::is_contained(Parts, Part); }
  bool isShared() const {
    return has("shared") || has("shared::cta") || has("shared::cluster");
  }
  /// What parts such as `v4` and `f32` give.
  int64_t bytes() const;
  /// Whether its first operand is where its result goes.
  bool hasResult() const;
  /// How many operands are results. `tcgen05.ld.red` has two.
  size_t results() const {
    return hasResult() +
           (name() == "tcgen05" && has("red") && Operands.size() > 2);
  }
};

/// Leaves out labels and declarations.
SmallVector<PtxInstruction, 2> parsePtx(StringRef Text);

/// The registers, numbers and `%2` that an operand is made of.
SmallVector<StringRef, 4> ptxWords(StringRef Operand);

/// 2 for `%2`. That counts an asm statement's outputs and then its inputs.
std::optional<unsigned> positionOf(StringRef Word);

/// Its numbers say which of an instruction's operands is meant.
struct PtxAccess {
  enum Kinds : uint8_t { Load, Store, AsyncCopy };

  Kinds Kind;
  /// A copy's source and size follow it.
  unsigned Address;
  int64_t Bytes = 0;
  /// Only this many lanes of a warp supply an address.
  unsigned Lanes = 32;
};

std::optional<PtxAccess> accessOf(const PtxInstruction &Own);

/// Of a fence or an atomic.
Scope scopeOf(const PtxInstruction &Own);

/// `barrier.sync` for a whole block.
Collective unalignedBarrier();

Collective collectiveOf(const PtxInstruction &Own);

/// Of several collectives, the one that orders most.
Collective collectiveOf(ArrayRef<PtxInstruction> All);

bool branches(ArrayRef<PtxInstruction> All);

} // namespace cudatidy

#endif
