#include "run/HeaderChain.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace cudatidy {

/// A limit, since each refused layer was built in vain.
constexpr unsigned MaxRefusals = 4;

HeaderChain::HeaderChain(Sharable Of)
    : Found(std::move(Of)), Current(Found.Headers.size(), Absent) {
  for (const auto [Index, Header] : enumerate(Found.Headers)) {
    Indices[Header.Name] = Index;
    Freedoms.push_back(Header.MayJump ? Anywhere : InOrder);
  }
}

bool HeaderChain::mayFollow(const Places &Placed, unsigned Header) const {
  if (Placed[Header] != Absent || Freedoms[Header] == Nowhere ||
      Refusals == MaxRefusals)
    return false;
  // An earlier header that is not leading is included by one that is.
  return Freedoms[Header] == Anywhere ||
         none_of(seq(Header), [&](unsigned Earlier) {
           return Placed[Earlier] == Absent && Found.Headers[Earlier].IsLeading;
         });
}

std::optional<HeaderChain::Places>
HeaderChain::after(ArrayRef<std::string> Headers) const {
  Places Placed = Current;
  for (const auto [Offset, Name] : enumerate(Headers)) {
    const auto Index = Indices.find(Name);
    if (Index == Indices.end() || !mayFollow(Placed, Index->second))
      return std::nullopt;
    Placed[Index->second] = Length + Offset;
  }
  return Placed;
}

bool HeaderChain::canTake(ArrayRef<std::string> Headers) const {
  return after(Headers).has_value();
}

std::vector<StringRef> HeaderChain::next(ArrayRef<std::string> After) const {
  std::vector<StringRef> Names;
  if (const std::optional<Places> Placed = after(After))
    for (const auto [Index, Header] : enumerate(Found.Headers))
      if (mayFollow(*Placed, Index))
        Names.push_back(Header.Name);
  return Names;
}

/// Finds a header that has moved ahead of a directive that affects it, as in
/// `#define NDEBUG` before `#include <lib.h>`, or that it affects, as in
/// `#ifndef MAX` before a header that defines MAX.
std::optional<HeaderChain::Misfit>
HeaderChain::misfit(ArrayRef<std::string> Headers, const Result &Built,
                    const Places &Placed) const {
  for (const auto [Position, Macro] : enumerate(Found.Macros))
    for (const NameInHeader &Use : Built.usesOf(Macro.Name)) {
      if (!Macro.Changes && !Use.Changes)
        continue;
      // Only the first header that mentions a name is recorded, so any later
      // one may mention it too.
      for (const StringRef Name :
           Headers.drop_front(Use.Header)
               .take_front(Use.Changes ? 1 : Headers.size())) {
        const unsigned Index = Indices.lookup(Name);
        if (Position < Found.Headers[Index].MacrosBefore &&
            (!Macro.Header || Placed[*Macro.Header] > Placed[Index]))
          return Misfit{Index, Position};
      }
    }
  return std::nullopt;
}

/// A project header may configure what it includes:
///
///   #define FMT_HEADER_ONLY
///   #include <fmt/format.h>
///
/// What it includes after that Macro is then precompiled only as a part of it.
void HeaderChain::leaveToIncluder(size_t Macro) {
  const std::optional<unsigned> Includer = Found.Macros[Macro].Header;
  for (unsigned Index = 0; Includer && Index < *Includer; ++Index) {
    if (Found.Headers[Index].MacrosBefore <= Macro || Current[Index] != Absent)
      continue;
    Found.Headers[Index].IsLeading = false;
    Freedoms[Index] = Nowhere;
    for (MacroDirective &Each : Found.Macros)
      if (Each.Header == Index)
        Each.Header = Includer;
  }
}

void HeaderChain::holdBack(const Misfit &Blamed) {
  ++Refusals;
  if (Blamed.Macro != SIZE_MAX)
    leaveToIncluder(Blamed.Macro);
  if (Freedoms[Blamed.Header] == InOrder)
    Freedoms[Blamed.Header] = Nowhere;
  for (const auto [Index, Header] : enumerate(Found.Headers))
    if (Freedoms[Index] == Anywhere &&
        (Index == Blamed.Header || Header.MacrosBefore > Blamed.Macro))
      Freedoms[Index] = Header.IsLeading ? InOrder : Nowhere;
}

/// Withdraws the guesses that a macro is undefined where the layer defines it.
/// Returns whether one of its Headers rests on such a guess.
bool HeaderChain::dropWrongGuesses(ArrayRef<std::string> Headers,
                                   const Result &Built) {
  size_t First = Found.Headers.size();
  // The root layer does not distinguish a definition from a mention.
  for (const auto &[Name, Header] : Found.Guesses)
    if (any_of(Built.usesOf(Name), [&](const NameInHeader &Use) {
          return Use.Changes || Headers.empty();
        }))
      First = std::min(First, Header);
  for (size_t Index = First; Index < Found.Headers.size(); ++Index) {
    Found.Headers[Index].IsLeading = false;
    if (Freedoms[Index] == InOrder)
      Freedoms[Index] = Nowhere;
  }
  return any_of(Headers, [&](StringRef Name) {
    return Freedoms[Indices.lookup(Name)] == Nowhere;
  });
}

bool HeaderChain::take(ArrayRef<std::string> Headers, const Result &Built) {
  Places Placed = after(Headers).value_or(Current);
  if (dropWrongGuesses(Headers, Built)) {
    ++Refusals;
    return false;
  }
  if (const std::optional<Misfit> Blamed =
          Built.Precompiled.empty()
              ? Misfit{Indices.lookup(Headers[Built.BrokenHeader])}
              : misfit(Headers, Built, Placed)) {
    holdBack(*Blamed);
    return false;
  }
  Current = std::move(Placed);
  Length += Headers.size();
  // The headers that this layer has included count as placed: the file's own
  // #include of them will do nothing.
  for (const auto [Index, Header] : enumerate(Found.Headers))
    if (Current[Index] == Absent && !Built.usesOf(Header.Name).empty())
      Current[Index] = Length;
  return true;
}

} // namespace cudatidy
