#include "ir/Fingerprint.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/xxhash.h"

namespace cudatidy {

void Fingerprint::addNumber(int64_t Value) {
  std::array<uint8_t, 10> Encoded = {};
  const unsigned Size = llvm::encodeSLEB128(Value, Encoded.data());
  Bytes.append(Encoded.begin(), Encoded.begin() + Size);
}

void Fingerprint::addText(StringRef Text) {
  addNumbers(Text.size());
  Bytes += Text;
}

bool Fingerprint::identify(const void *Object) {
  const auto [Entry, IsNew] = Numbers.try_emplace(Object, Objects.size());
  addNumbers(Entry->second);
  if (IsNew)
    Objects.push_back(Object);
  return IsNew;
}

std::optional<unsigned> Fingerprint::numberOf(const void *Object) const {
  const auto Known = Numbers.find(Object);
  return Known == Numbers.end() ? std::nullopt : std::optional(Known->second);
}

void Fingerprint::add(const Symbol *Named) {
  identify(Named);
  if (!Named || !Described.insert(Named).second)
    return;
  addNumbers(Named->Holds, Named->Type.Bits, Named->Type.Signed, Named->Space,
             Named->IsExtern, Named->IsInUnion, Named->IsStored, Named->Traits,
             Named->Position, Named->is(Symbol::Field) ? Named->offset() : 0,
             Named->size(), Named->numberType().code());
  addText(Named->name());
}

void Fingerprint::add(const Term *Root) {
  if (!identify(Root))
    return;
  // A call further out is working through the list.
  Pending.push_back(Root);
  if (Pending.size() > 1)
    return;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t Next = 0; Next < Pending.size(); ++Next) {
    const Term &T = *Pending[Next];
    addNumbers(
        T.Kind, T.Mentions, T.Loops,
        hasSerial(T.Kind) || T.is(Op::Unknown)
            ? Serials.try_emplace(T.number(), Serials.size()).first->second
            : T.number());
    for (const Term *Operand : {T.A, T.B, T.C})
      add(Operand);
    if (T.is(Op::Carried)) {
      add(T.carry().In);
      add(T.carry().Initial);
      add(T.carry().Next);
    } else if (T.is(Op::AfterLoop)) {
      add(&T.loop());
    } else {
      add(T.symbol());
    }
    if (T.is(Op::Variable))
      addText(T.symbol()->contents());
  }
  Pending.clear();
}

void Fingerprint::add(const Guard *Path) {
  for (; identify(Path); Path = Path->Outer) {
    addNumbers(Path->Kind, Path->OthersFinish, Path->Depth);
    identify(Path->Site);
    identify(Path->Cause);
    add(Path->Condition);
    add(Path->Repeats);
  }
}

void Fingerprint::add(const Loop *Repeats) {
  if (!identify(Repeats))
    return;
  addNumbers(Repeats->Depth, Repeats->Begin, Repeats->End, Repeats->TestsFirst,
             Repeats->Stays.size());
  identify(Repeats->Site);
  add(Repeats->Test);
  for (const Guard *Each : Repeats->Stays)
    add(Each);
}

void Fingerprint::add(const Event &E) {
  identify(&E);
  identify(E.Site);
  const Collective &Does = E.Operation;
  addNumbers(E.Kind, E.IsAsync, E.IsVolatile, E.Type.code(), E.Bytes, E.Width,
             E.Alignment, E.Does, E.Acquires, E.Releases, E.IsNonCoherent,
             Does.Kind, Does.Threads, Does.HasMask, Does.SameResult,
             Does.UsesStorage, Does.Tally, Does.NeedsAll, Does.IsUnaligned);
  add(E.Path);
  add(E.Repeats);
  for (const Term *Each : {E.Value, E.Stored, E.Result, E.Operand})
    add(Each);
  if (!identify(E.Takes))
    return;
  addNumbers(E.Takes->Kind, E.Takes->Queue, E.Takes->Drops,
             E.Takes->CountsBytes, E.Takes->HasDescriptor);
  for (const Term *Each : E.Takes->operands())
    add(Each);
}

void Fingerprint::add(const Trace &Of) {
  identify(&Of);
  addNumbers(Of.Function->Traits, Of.Shape.Size[0], Of.Shape.Size[1],
             Of.Shape.Size[2], Of.Shape.Limit, Of.IsTemplate, Of.IsCalled,
             Of.Frames.front().Arguments.size(), Of.Events.size());
  for (const Term *Each : Of.Frames.front().Arguments)
    add(Each);
  for (const Event &E : Of.Events) {
    add(E);
    addNumbers(Of.hasIntSubscript(E.Value));
  }
}

std::string Fingerprint::digest() const {
  const llvm::XXH128_hash_t Hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(Bytes));
  return llvm::utohexstr(Hash.high64) + "-" + llvm::utohexstr(Hash.low64);
}

} // namespace cudatidy
