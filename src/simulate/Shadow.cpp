#include "simulate/Shadow.h"

namespace cudatidy {

void Shadow::orderAll() {
  Indices.clear();
  Words.clear();
  handshake(ThreadSet::first(Clocks.size()));
}

void Shadow::orderTiles(Scope Size, const ThreadSet &Present) {
  const unsigned Level = llvm::bit_width(Size) - 1;
  Levels |= 1U << Level;
  ++Time;
  Present.forEach([&](unsigned Thread) { Clocks[Thread].Tiles[Level] = Time; });
}

void Shadow::handshake(const ThreadSet &Present) {
  ++Time;
  Present.forEach([&](unsigned Thread) { Clocks[Thread].Handshake = Time; });
}

bool Shadow::conflict(const Touch &A, const Touch &B) const {
  if (!A.By || A.Thread == B.Thread || (A.Bytes & B.Bytes) == 0 ||
      A.Handshake != B.Handshake)
    return false;
  for (unsigned Left = Levels; Left != 0; Left &= Left - 1)
    if (const unsigned Level = llvm::countr_zero(Left);
        A.Thread >> Level == B.Thread >> Level &&
        std::min(Clocks[A.Thread].Tiles[Level], Clocks[B.Thread].Tiles[Level]) >
            std::min(A.Time, B.Time))
      return false;
  return true;
}

/// A compare-and-swap finds out if the value that it starts from is stale.
static bool startsSwap(const Event &Read, const Event &Swap) {
  return Read.Kind == Event::Read && Swap.Kind == Event::Atomic &&
         Swap.Does == Event::ReplacesIfEqual && Read.Value == Swap.Value &&
         &Read < &Swap;
}

void Shadow::compare(const Word &State, const Touch &New,
                     Reporter Report) const {
  const Event::Kinds Kind = New.By->Kind;
  const Touch &Old = State.Write;
  // A thread may rely on a value that it wrote itself, and two writes of one
  // value leave that value.
  const bool IsOwn = State.WriterLanes >> (New.Thread % 32) &
                     State.WriterWarps >> (New.Thread / 32) & 1;
  // A value that is not known is still not the 0 that another store clears
  // with.
  const auto IsLiteral = [](const Touch &Write) {
    return Write.Stored && !Write.By->Stored->Mentions &&
           !Write.By->Stored->Loops;
  };
  const bool MayBeEqual = Old.Stored && New.Stored
                              ? Old.Stored == New.Stored
                              : Old.By && Old.By->Bytes == New.By->Bytes &&
                                    !IsLiteral(Old) && !IsLiteral(New);
  const bool IsHarmless =
      (IsOwn && Kind != Event::Atomic && Old.By != New.By) ||
      (Kind == Event::Write && MayBeEqual);
  if (!IsHarmless && conflict(Old, New))
    Report(Old, New);
  for (const auto *Others : {&State.Reads, &State.Atomics})
    for (const Touch &Other : *Others)
      if (Other.By && Other.By->Kind != Kind &&
          !startsSwap(*Other.By, *New.By) && !startsSwap(*New.By, *Other.By) &&
          conflict(Other, New))
        Report(Other, New);
}

/// Calls Visit with each word of some bytes, after setting their bits in New.
template <class Function>
static void forEachWord(int64_t Address, unsigned Size, unsigned Width,
                        Touch &New, const Function &Visit) {
  for (int64_t At = Address & -int64_t{Width}, End = Address + Size; At < End;
       At += Width) {
    New.Bytes = (1U << (std::min(End, At + Width) - At)) -
                (1U << (std::max(Address, At) - At));
    Visit(At >> llvm::countr_zero(Width));
  }
}

void Shadow::compare(int64_t Address, unsigned Size, Touch New,
                     Reporter Report) const {
  forEachWord(Address, Size, WordBytes, New, [&](int64_t At) {
    if (const auto Found = Indices.find(At); Found != Indices.end())
      compare(Words[Found->second], New, Report);
  });
}

void Shadow::add(int64_t Address, unsigned Size, Touch New, Reporter Report) {
  forEachWord(Address, Size, WordBytes, New, [&](int64_t At) {
    const auto [Found, IsNew] = Indices.try_emplace(At, Words.size());
    Word &State = IsNew ? Words.emplace_back() : Words[Found->second];
    if (!IsNew)
      compare(State, New, Report);
    if (New.By->Kind != Event::Write) {
      std::array<Touch, 2> &Same =
          New.By->Kind == Event::Read ? State.Reads : State.Atomics;
      Same[Same[0].By && Same[0].Thread != New.Thread] = New;
      return;
    }
    if (State.Write.By != New.By || State.Write.Stored != New.Stored ||
        State.Write.Bytes != New.Bytes)
      State.WriterLanes = State.WriterWarps = 0;
    State.WriterLanes |= 1U << (New.Thread % 32);
    State.WriterWarps |= 1U << (New.Thread / 32);
    State.Write = New;
  });
}

} // namespace cudatidy
