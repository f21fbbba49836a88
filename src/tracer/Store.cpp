#include "tracer/Store.h"

#include <array>

namespace cudatidy {

/// Its children are nodes or, on the last level, terms.
struct Store::Node {
  static constexpr unsigned Width = 1U << Bits;
  std::array<const void *, Width> Children = {};

  static unsigned index(unsigned Slot, unsigned Level) {
    return (Slot >> (Bits * (Level - 1))) % Width;
  }
  static Node *copy(const void *Old, llvm::BumpPtrAllocator &Arena) {
    return new (Arena) Node(Old ? *static_cast<const Node *>(Old) : Node());
  }
};

const Term *Store::get(unsigned Slot) const {
  const void *At = Root;
  for (unsigned Level = Levels; At && Level > 0; --Level)
    At = static_cast<const Node *>(At)->Children[Node::index(Slot, Level)];
  return static_cast<const Term *>(At);
}

void Store::set(unsigned Slot, const Term *Value,
                llvm::BumpPtrAllocator &Arena) {
  const void **At = &Root;
  for (unsigned Level = Levels; Level > 0; --Level) {
    Node *Copy = Node::copy(*At, Arena);
    *At = Copy;
    At = &Copy->Children[Node::index(Slot, Level)];
  }
  *At = Value;
}

const void *Store::merge(const void *Ours, const void *Theirs, unsigned Level,
                         unsigned Prefix, Merger Merge,
                         llvm::BumpPtrAllocator &Arena) {
  if (Ours == Theirs)
    return Ours;
  if (Level == 0)
    return Merge(Prefix, static_cast<const Term *>(Ours),
                 static_cast<const Term *>(Theirs));
  Node *Result = Node::copy(Ours, Arena);
  for (unsigned I = 0; I < Node::Width; ++I)
    Result->Children[I] =
        merge(Result->Children[I],
              Theirs ? static_cast<const Node *>(Theirs)->Children[I] : nullptr,
              Level - 1, (Prefix << Bits) + I, Merge, Arena);
  return Result;
}

void Store::merge(const Store &Other, Merger Merge,
                  llvm::BumpPtrAllocator &Arena) {
  Root = merge(Root, Other.Root, Levels, 0, Merge, Arena);
}

} // namespace cudatidy
