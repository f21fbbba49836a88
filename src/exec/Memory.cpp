#include "exec/Memory.h"

#include <cmath>

namespace cudatidy {

DeviceMemory::DeviceMemory(const LaunchSetup &Launch, const Plan &Code)
    : Launch(Launch), Code(Code) {
  Objects.push_back(std::make_unique<MemoryObject>());
  for (const HostBuffer &Each : Launch.Buffers)
    Objects.push_back(std::make_unique<MemoryObject>(
        MemoryObject{MemoryObject::Global, Each.Bytes, Each.Allocation}));
}

int64_t DeviceMemory::addressOf(uint64_t Key, MemoryObject New) {
  const auto [Known, IsNew] =
      Numbers.try_emplace({Key, New.Block}, Objects.size());
  if (IsNew) {
    if (New.Space == MemoryObject::Global && New.Named)
      New.Contents = New.Named->contents();
    Objects.push_back(std::make_unique<MemoryObject>(std::move(New)));
  }
  return int64_t{Known->second} << ObjectShift;
}

unsigned DeviceMemory::rankOf(unsigned Block) const {
  const Triple &At = Launch.Blocks[Block], &Size = Launch.Cluster;
  return (At[0] % Size[0]) +
         (Size[0] * (At[1] % Size[1] + Size[1] * (At[2] % Size[2])));
}

std::optional<unsigned> DeviceMemory::peerOf(unsigned Block,
                                             int64_t Rank) const {
  const Triple &Size = Launch.Cluster;
  if (Rank == rankOf(Block))
    return Block;
  if (Rank < 0 || Rank >= int64_t{Size[0]} * Size[1] * Size[2])
    return std::nullopt;
  Triple At = positionIn(Size, Rank);
  for (unsigned Axis = 0; Axis < 3; ++Axis)
    At[Axis] += Launch.Blocks[Block][Axis] / Size[Axis] * Size[Axis];
  const size_t Index = llvm::find(Launch.Blocks, At) - Launch.Blocks.begin();
  return Index < Launch.Blocks.size() ? std::optional<unsigned>(Index)
                                      : std::nullopt;
}

/// All `extern __shared__` arrays alias one object.
int64_t DeviceMemory::sharedAddressOf(const Term &Base, unsigned Block) {
  const Symbol *Named = Base.is(Op::Variable) ? Base.symbol() : nullptr;
  const bool IsDynamic = Named && Named->IsExtern;
  const uint64_t Key = IsDynamic ? 0 : reinterpret_cast<uintptr_t>(&Base);
  if (const unsigned Known = Numbers.lookup({Key, Block}))
    return int64_t{Known} << ObjectShift;
  const int64_t Bytes = IsDynamic ? Launch.SharedBytes.value_or(-1)
                        : Named && Named->size() ? Named->size()
                                                 : -1;
  const auto [Start, IsNew] = Starts.try_emplace(&Base, DynamicStart);
  if (IsNew && !IsDynamic)
    Start->second = Lowest =
        std::max<int64_t>(Lowest - std::max<int64_t>(Bytes, 1),
                          2 * DynamicStart) &
        -DynamicStart;
  Window.try_emplace(Start->second, &Base);
  MemoryObject New{IsDynamic ? MemoryObject::Dynamic : MemoryObject::Shared,
                   Bytes, Named};
  std::tie(New.Block, New.Base, New.Start) =
      std::tuple(Block, &Base, Start->second);
  return addressOf(Key, std::move(New));
}

int64_t DeviceMemory::addressOf(const Term &Base, unsigned Block) {
  // An allocation whose symbol is a class is CUB's own shared storage. One from
  // `new` is private.
  if (Base.is(Op::Variable)
          ? Base.symbol()->Space == MemorySpace::Shared
          : Base.is(Op::Allocation) && !Base.symbol()->is(Symbol::Statement)) {
    const int64_t Address = sharedAddressOf(Base, Block);
    return Address + (int64_t{rankOf(Block)} << RankShift) +
           objectAt(Address).Start;
  }
  const auto Key = reinterpret_cast<uintptr_t>(&Base);
  if (const unsigned Known = Numbers.lookup({Key, 0}))
    return int64_t{Known} << ObjectShift;
  if (!Base.is(Op::Variable))
    return addressOf(Key, {MemoryObject::Private});
  const Symbol &Named = *Base.symbol();
  return addressOf(Key,
                   {Named.Space == MemorySpace::Private ? MemoryObject::Private
                                                        : MemoryObject::Global,
                    Named.size() ? Named.size() : -1, &Named});
}

int64_t DeviceMemory::resolve(int64_t Address, unsigned Block,
                              bool MayBeShared) {
  constexpr int64_t MaxBlocks = 16;
  const MemoryObject &In = objectAt(Address);
  const bool IsBare = MayBeShared && Address >= DynamicStart &&
                      Address < MaxBlocks << RankShift;
  if (!In.isShared() && !IsBare)
    return Address;
  int64_t Offset = offsetOf(Address), Rank = rankOf(In.Block);
  if (const int64_t Named = (Offset + (1 << (RankShift - 1))) >> RankShift;
      IsBare || (Code.UsesCluster && Named >= 0 && Named < MaxBlocks))
    Rank = Named;
  Offset -= Rank << RankShift;
  if (!IsBare && Rank == rankOf(In.Block))
    return Address - (Rank << RankShift) - In.Start;
  const auto Next = Window.upper_bound(Offset);
  const std::optional<unsigned> Owner = peerOf(Block, Rank);
  if (!Owner || (IsBare && Next == Window.begin()))
    return Owner ? Address : 0;
  const int64_t Object =
      sharedAddressOf(IsBare ? *std::prev(Next)->second : *In.Base, *Owner);
  return Object + Offset - objectAt(Object).Start;
}

DeviceMemory::Page *DeviceMemory::pageAt(uint64_t Key) {
  Page *&Known = Pages[Key];
  if (!Known)
    Known = new (Arena) Page();
  return Known;
}

std::optional<uint64_t> DeviceMemory::read(int64_t Address, unsigned Bytes,
                                           LaneValues &Into, unsigned Lane) {
  CUDA_TIDY_ASSERT(Bytes <= 8);
  uint64_t Bits = 0;
  bool IsWritten = false;
  for (unsigned Done = 0, Count = 0; Done < Bytes; Done += Count) {
    const unsigned First = (Address + Done) & 3;
    Count = std::min(4 - First, Bytes - Done);
    const MemoryWord &Word = wordAt(Address + Done);
    Bits |= (Word.Bits >> (8 * First) & ((uint64_t{1} << (8 * Count)) - 1))
            << (8 * Done);
    IsWritten |= (Word.Written >> First & ((1U << Count) - 1)) != 0;
    Into.Taint |= Word.Taint;
    if (Word.Origin) {
      Into.Undefined |= 1U << Lane;
      Into.Origin = Word.Origin - 1;
    }
  }
  return IsWritten ? std::optional(Bits) : std::nullopt;
}

bool DeviceMemory::write(int64_t Address, unsigned Bytes, uint64_t Bits,
                         Taints Taint, uint16_t Origin) {
  CUDA_TIDY_ASSERT(Bytes <= 8);
  const uint32_t Skips = objectAt(Address).Skips;
  bool IsSame = true;
  for (unsigned Done = 0, Count = 0; Done < Bytes; Done += Count) {
    const unsigned First = (Address + Done) & 3;
    Count = std::min(4 - First, Bytes - Done);
    MemoryWord &Word = wordAt(Address + Done);
    const uint32_t Mask = ((uint64_t{1} << (8 * Count)) - 1) << (8 * First);
    const uint32_t New =
        (Word.Bits & ~Mask) | ((Bits >> (8 * Done) << (8 * First)) & Mask);
    IsSame &= New == Word.Bits;
    Word.Bits = New;
    Word.Written |= ((1U << Count) - 1) << First;
    Word.Taint = Taint | (Count == 4 ? 0 : Word.Taint);
    Word.Origin = Origin;
    Word.Skips = Count == 4 ? Skips : Word.Skips;
  }
  return IsSame;
}

void DeviceMemory::initialise(int64_t Address, NumberType Type, unsigned Bytes,
                              bool IsCommon, std::optional<int64_t> Count) {
  const StringRef Table = objectAt(Address).Contents;
  const auto Offset = static_cast<uint64_t>(offsetOf(Address));
  const bool IsGiven = Offset < Table.size();
  uint64_t Bits = 0;
  for (const char Byte : llvm::reverse(Table.substr(Offset, Bytes)))
    Bits = (Bits << 8) + static_cast<uint8_t>(Byte);
  if (!IsGiven && !Count)
    Bits = draw(Type, Address >> ObjectShift, Offset / Bytes, IsCommon);
  write(Address, Bytes, Bits + Count.value_or(0),
        IsGiven || Count ? 0 : FromData, 0);
}

int64_t DeviceMemory::drawInteger(uint64_t Source, uint64_t Index,
                                  bool IsCommon) const {
  // A value that all threads read is usually a count or an offset. Twice the
  // block size makes a block-stride loop over it run twice.
  const int64_t Count = (Launch.Data == DataStyle::Large ? 128 : 2) *
                        std::max(Launch.threads(), LaneCount);
  const auto Place = static_cast<int64_t>((Index & 0xFFF) + 1 + (Source % 3));
  const auto Compared = [&](uint64_t Which) -> int64_t {
    const size_t Known = Code.Constants.size();
    return Known ? static_cast<uint64_t>(Code.Constants[Which % Known]) +
                       std::array{0, -1, 1}[Which / Known % 3]
                 : 1;
  };
  const uint64_t Hash = mixBits(mixBits(Source, Index), Launch.Seed);
  switch (Launch.Data) {
  case DataStyle::Random:
    return static_cast<int64_t>(Hash >> (IsCommon ? 36 : Hash % 5 * 10));
  case DataStyle::Preceding:
    return static_cast<int64_t>(Index) - 1;
  case DataStyle::Ascending:
  case DataStyle::Large:
    return IsCommon ? Count * Place
                    : static_cast<int64_t>(
                          (2 * ((Index & 0xFFFFFF) + (Source % 3))) + 1);
  case DataStyle::Scattered:
    return IsCommon ? ((Count + 3) * Place) + (Count * (Place / 2))
           : Hash & 1
               ? Compared(Hash >> 1)
               : static_cast<int64_t>(Hash >> 1 & 7) + (Count * Launch.Seed);
  case DataStyle::Sparse:
    return Index == 1;
  case DataStyle::Constant:
    return Compared(Launch.Seed);
  }
  llvm_unreachable("all styles are listed");
}

int64_t DeviceMemory::draw(NumberType Type, uint64_t Source, uint64_t Index,
                           bool IsCommon) {
  const uint64_t Hash = mixBits(mixBits(Source, Index), Launch.Seed);
  const double Unit = static_cast<double>((Hash & 0xFFFFF) + 1) / 0x100001;
  switch (Type.Kind) {
  case NumberType::Other:
    return Type.extend(static_cast<int64_t>(Hash));
  case NumberType::Pointer:
    return addressOf((Hash * 2) + 1, {MemoryObject::Global});
  case NumberType::Bool:
    return Launch.Data == DataStyle::Scattered
               ? static_cast<int64_t>(Hash & 1)
               : drawInteger(Source, Index, IsCommon) != 0;
  case NumberType::Real:
    if (Launch.Data == DataStyle::Random)
      return Type.fromReal(
          std::ldexp(Unit - 0.5, static_cast<int>(Hash >> 20 & 31) - 8));
    if (Launch.Data == DataStyle::Constant)
      return Type.fromReal(
          std::array{0.0, 1.0, 1e6 * Unit, -1e6 * Unit}[Launch.Seed % 4]);
    return Type.fromReal(Launch.Data == DataStyle::Ascending ? Unit
                         : Launch.Data == DataStyle::Sparse && IsCommon
                             ? 0
                             : (4 * Unit) - 2);
  default:
    const int64_t Value =
        drawInteger(Source, Index, IsCommon) *
        (Launch.Data == DataStyle::Scattered && Type.Bytes > 1 ? Code.Granule
                                                               : 1);
    return Type.extend(Type.Bytes == 1 && Value > 255 &&
                               Launch.Data != DataStyle::Random
                           ? (Value % 113) + 1
                           : Value);
  }
}

} // namespace cudatidy
