#include "analysis/Conflicts.h"

#include "simulate/Sampling.h"
#include "values/Origin.h"

namespace cudatidy {

std::optional<Conflict> findHandover(const Trace &Of, const Term *Pointer) {
  const auto IsBarrier = [](const Event &E) {
    return E.Kind == Event::Sync && E.Operation.Kind == Collective::Barrier;
  };
  const auto Has = [&](Event::Kinds Kind) {
    return llvm::any_of(Of.Events, [&](const Event &E) {
      return E.Kind == Kind && baseOf(E.Value) == Pointer;
    });
  };
  if (!Has(Event::Write) || !Has(Event::Read) ||
      llvm::none_of(Of.Events, IsBarrier))
    return std::nullopt;
  struct Written {
    const Event *By;
    unsigned Thread, Phase;
    bool IsCertain;
  };
  llvm::DenseMap<int64_t, Written> Memory;
  llvm::DenseSet<std::pair<int64_t, unsigned>> Owners;
  unsigned Phase = 0;
  std::optional<Conflict> Result;
  Simulation Run(Of, witnessSetup(Of, Sizes::Rising));
  Run.run(
      [&](const Event &E) {
        return IsBarrier(E) ||
               (E.Kind <= Event::Write && baseOf(E.Value) == Pointer);
      },
      [&](const Event &E, const Column &Reached) {
        Phase += IsBarrier(E);
        for (unsigned I = 0; !IsBarrier(E) && !Result && I < Run.threads();
             ++I) {
          const Cell Address = Run.values(E.Value)[I];
          if (!Address.Known || Reached[I].isFalse())
            continue;
          const int64_t Key = Address.Value % (int64_t{1} << 60);
          if (E.Kind == Event::Write) {
            Memory[Key] = {&E, I, Phase, Reached[I].Known};
            Owners.insert({Key, I});
          } else if (const auto Old = Memory.find(Key);
                     Old != Memory.end() && Old->second.Thread != I &&
                     Old->second.Phase < Phase &&
                     (Reached[I].Known || Old->second.IsCertain)) {
            const ThreadIndex &Writer = Run.thread(Old->second.Thread);
            if (!Owners.contains({Key, I}) ||
                !mayNotBothExist(Of.Shape, Writer, Run.thread(I)))
              Result = {Old->second.By, &E, Writer, Run.thread(I)};
          }
        }
      });
  return Result;
}

} // namespace cudatidy
