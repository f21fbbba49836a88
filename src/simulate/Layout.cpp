#include "simulate/Layout.h"

#include "source/Symbols.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetOperations.h"

#include <set>

namespace cudatidy {

/// The GPU keeps the first kilobyte for itself.
constexpr uint32_t DynamicStart = 1024;
constexpr uint32_t LeastBox = 16;

static uint32_t bytesOf(const Symbol &Variable) {
  const VarDecl &Declared = *variableOf(&Variable);
  const auto Size =
      Declared.getASTContext().getTypeSizeInCharsIfKnown(Declared.getType());
  return Size ? std::min<int64_t>(Size->getQuantity(), SharedWindow) : 0;
}

uint32_t Layout::offsetOf(const Symbol &Variable) {
  if (Variable.IsExtern)
    return DynamicStart;
  const auto [Entry, IsNew] = Ranges.try_emplace(&Variable);
  if (IsNew) {
    const VarDecl &Declared = *variableOf(&Variable);
    const uint32_t Bytes = std::min(bytesOf(Variable), Lowest);
    Lowest = llvm::alignDown(
        Lowest - Bytes,
        std::max<int64_t>(
            Declared.getASTContext().getDeclAlign(&Declared).getQuantity(),
            128));
    Entry->second = {Lowest, Lowest + Bytes};
  }
  return Entry->second.first;
}

bool Layout::holds(const Term *Address, uint32_t Offset, uint32_t Bytes) {
  const Symbol *Variable = variableAt(Address);
  const auto Own = Ranges.find(Variable);
  const auto [Begin, End] =
      Own != Ranges.end()
          ? Own->second
          : std::pair(0U,
                      Variable && Variable->IsExtern ? Lowest : SharedWindow);
  return Offset >= Begin && uint64_t{Offset} + Bytes <= End;
}

uint32_t boxAt(const Term *Address) {
  int64_t Bytes = 0;
  for (;; Address = Address->A) {
    if (Address->is(Op::Element) && Address->B->isConst(0) && Address->C)
      Bytes = Address->C->value() * Address->stride();
    else if (!Address->is(Op::Punned))
      break;
  }
  // A row of an array of arrays, as in `&tiles[stage]`.
  if (Address->is(Op::Element) && Address->C)
    Bytes = std::max(Bytes, Address->stride());
  if (Address->is(Op::Variable) && Address->mentions(Term::SharedMemory))
    Bytes = bytesOf(*Address->symbol());
  return std::clamp<int64_t>(Bytes, LeastBox, SharedWindow);
}

/// The boxes of one store lie side by side if the code that fills their first
/// bytes is all that writes between them.
static void widenBoxes(ArrayRef<ByteSpan *> Boxes,
                       ArrayRef<BlockScripts> Blocks) {
  std::set<uint32_t> Starts;
  for (const ByteSpan *Box : Boxes)
    Starts.insert(offsetOf(Box->Address));
  if (Starts.size() < 2)
    return;
  uint32_t Gap = SharedWindow;
  for (auto Next = std::next(Starts.begin()); Next != Starts.end(); ++Next)
    Gap = std::min(Gap, *Next - *std::prev(Next));
  llvm::SmallPtrSet<const Symbol *, 4> Fillers, Writers;
  for (const Script &Warp : Blocks.front())
    for (const Action &Each : Warp.Actions)
      for (const ByteSpan &Written : Each.Kind == Action::Access
                                         ? Warp.spansOf(Each)
                                         : ArrayRef<ByteSpan>()) {
        const auto Next = Starts.upper_bound(offsetOf(Written.Address));
        if (Written.Use == ByteSpan::Reads || Next == Starts.begin())
          continue;
        const uint32_t Into = offsetOf(Written.Address) - *std::prev(Next);
        if (Into < Gap)
          (Into < LeastBox ? Fillers : Writers).insert(Each.By->Site);
      }
  if (llvm::set_is_subset(Writers, Fillers))
    for (ByteSpan *Box : Boxes)
      Box->Bytes = std::max(Box->Bytes, Gap);
}

void fitBoxes(llvm::MutableArrayRef<BlockScripts> Blocks) {
  std::set<uint32_t> Starts;
  SmallVector<ByteSpan *> Boxes;
  llvm::DenseMap<const Event *, SmallVector<ByteSpan *>> Stores;
  for (BlockScripts &Block : Blocks)
    for (Script &Warp : Block)
      for (const Action &Each : Warp.Actions) {
        if (Each.Kind == Action::Init)
          Starts.insert(offsetOf(Each.Object));
        if (Each.Kind != Action::Copy || Each.Queue == Step::Matrix ||
            Each.By->Takes->Bytes)
          continue;
        for (ByteSpan &Box : llvm::MutableArrayRef(Warp.Spans)
                                 .slice(Each.FirstSpan, Each.Spans)) {
          Starts.insert(offsetOf(Box.Address));
          Boxes.push_back(&Box);
          if (Each.Queue == Step::Bulk)
            Stores[Each.By].push_back(&Box);
        }
      }
  for (const ArrayRef<ByteSpan *> Own : llvm::make_second_range(Stores))
    widenBoxes(Own, Blocks);
  for (ByteSpan *Box : Boxes)
    if (const auto Next = Starts.upper_bound(offsetOf(Box->Address));
        Next != Starts.end())
      Box->Bytes = std::min(Box->Bytes, *Next - offsetOf(Box->Address));
}

} // namespace cudatidy
