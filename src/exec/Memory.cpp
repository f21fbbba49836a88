#include "exec/Memory.h"

#include <cmath>

namespace cudatidy {

DeviceMemory::DeviceMemory(const LaunchSetup &Launch, const Plan &Code)
    : Launch(Launch), Code(Code), Objects(1) {
  for (const HostBuffer &Each : Launch.Buffers)
    Objects.push_back({MemoryObject::Global, Each.Bytes, Each.Allocation});
}

int64_t DeviceMemory::addressOf(uint64_t Key, MemoryObject New) {
  const auto [Known, IsNew] = Numbers.try_emplace(Key, Objects.size());
  if (IsNew) {
    if (New.Space == MemoryObject::Global && New.Named)
      New.Contents = New.Named->contents();
    Objects.push_back(std::move(New));
  }
  return int64_t{Known->second} << ObjectShift;
}

int64_t DeviceMemory::addressOf(const Term &Base) {
  const auto Key = reinterpret_cast<uintptr_t>(&Base);
  // CUB's own storage is an allocation of a class, and that of `new` is
  // private.
  if (!Base.is(Op::Variable))
    return addressOf(
        Key, {Base.is(Op::Allocation) && !Base.symbol()->is(Symbol::Statement)
                  ? MemoryObject::Shared
                  : MemoryObject::Private});
  const Symbol &Named = *Base.symbol();
  if (Named.Space == MemorySpace::Shared && Named.IsExtern)
    return addressOf(
        0, {MemoryObject::Dynamic, Launch.SharedBytes.value_or(-1), &Named});
  if (const unsigned Known = Numbers.lookup(Key))
    return int64_t{Known} << ObjectShift;
  return addressOf(Key,
                   {Named.Space == MemorySpace::Private  ? MemoryObject::Private
                    : Named.Space == MemorySpace::Shared ? MemoryObject::Shared
                                                         : MemoryObject::Global,
                    Named.size() ? Named.size() : -1, &Named});
}

void DeviceMemory::turnTo(uint64_t Key) {
  Page *&Known = Pages[Key];
  if (!Known)
    Known = new (Arena) Page();
  Last = Known;
  LastKey = Key;
}

std::optional<uint64_t> DeviceMemory::read(int64_t Address, unsigned Bytes,
                                           unsigned Block, LaneValues &Into,
                                           unsigned Lane) {
  CUDA_TIDY_ASSERT(Bytes <= 8);
  const MemoryObject &In = objectAt(Address);
  uint64_t Bits = 0;
  bool IsWritten = false;
  for (unsigned Done = 0, Count = 0; Done < Bytes; Done += Count) {
    const unsigned First = (Address + Done) & 3;
    Count = std::min(4 - First, Bytes - Done);
    const MemoryWord &Word = wordAt(Address + Done, In, Block);
    Bits |= (Word.Bits >> (8 * First) & ((uint64_t{1} << (8 * Count)) - 1))
            << (8 * Done);
    IsWritten |= (Word.Written >> First & ((1U << Count) - 1)) != 0;
    Into.Rests |= Word.Rests;
    if (Word.Origin) {
      Into.Undefined |= 1U << Lane;
      Into.Origin = Word.Origin - 1;
    }
  }
  return IsWritten ? std::optional(Bits) : std::nullopt;
}

bool DeviceMemory::write(int64_t Address, unsigned Bytes, unsigned Block,
                         uint64_t Bits, Taints Rests, uint16_t Origin) {
  CUDA_TIDY_ASSERT(Bytes <= 8);
  const MemoryObject &In = objectAt(Address);
  bool IsSame = true;
  for (unsigned Done = 0, Count = 0; Done < Bytes; Done += Count) {
    const unsigned First = (Address + Done) & 3;
    Count = std::min(4 - First, Bytes - Done);
    MemoryWord &Word = wordAt(Address + Done, In, Block);
    const uint32_t Mask = ((uint64_t{1} << (8 * Count)) - 1) << (8 * First);
    const uint32_t New =
        (Word.Bits & ~Mask) | ((Bits >> (8 * Done) << (8 * First)) & Mask);
    IsSame &= New == Word.Bits;
    Word.Bits = New;
    Word.Written |= ((1U << Count) - 1) << First;
    Word.Rests = Rests | (Count == 4 ? 0 : Word.Rests);
    Word.Origin = Origin;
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
  write(Address, Bytes, 0, Bits + Count.value_or(0),
        IsGiven || Count ? 0 : FromData, 0);
}

int64_t DeviceMemory::drawInteger(uint64_t Source, uint64_t Index,
                                  bool IsCommon) const {
  // What all threads read is mostly a count or an offset. Twice the block lets
  // a loop over it run twice.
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
    return IsCommon   ? ((Count + 3) * Place) + (Count * (Place / 2))
           : Hash & 1 ? Compared(Hash >> 1)
                      : static_cast<int64_t>(Hash >> 1 & 7);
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
    const int64_t Value = drawInteger(Source, Index, IsCommon);
    return Type.extend(Type.Bytes == 1 && Value > 255 &&
                               Launch.Data != DataStyle::Random
                           ? (Value % 113) + 1
                           : Value);
  }
}

} // namespace cudatidy
