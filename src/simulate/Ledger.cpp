#include "simulate/Ledger.h"

namespace cudatidy {

void Ledger::add(const ByteSpan &Where, LedgerEntry New,
                 llvm::function_ref<void(const LedgerEntry &)> Visit) {
  Marks.resize(std::max<size_t>(Marks.size(), blockAt(Where.Address) + 1));
  auto &Granules = Marks[blockAt(Where.Address)];
  Granules.resize(SharedWindow / GranuleBytes);
  const uint32_t Begin = offsetOf(Where.Address),
                 End = std::min(Begin + Where.Bytes, SharedWindow);
  for (uint32_t At = Begin; At < End;) {
    const uint32_t Count =
        std::min(End - At, GranuleBytes - (At % GranuleBytes));
    New.Bytes = ((1U << Count) - 1) << (At % GranuleBytes);
    SmallVector<LedgerEntry, 0> &All = Granules[At / GranuleBytes];
    for (LedgerEntry &Old : All) {
      if (!(Old.Bytes & New.Bytes))
        continue;
      const bool IsAlike = Old.Use == New.Use;
      if (!IsAlike || New.Use == ByteSpan::Writes)
        Visit(Old);
      // What is ordered after the new touch is then ordered after the old.
      if (New.Use == ByteSpan::Writes ||
          (IsAlike && Old.Done.Line == New.Done.Line))
        Old.Bytes &= ~New.Bytes;
    }
    llvm::erase_if(All, [](const LedgerEntry &Old) { return Old.Bytes == 0; });
    if (!All.empty() && All.back().By == New.By && All.back().Use == New.Use)
      All.back().Bytes |= New.Bytes;
    else
      All.push_back(New);
    At += Count;
  }
}

} // namespace cudatidy
