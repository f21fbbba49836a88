// Keeps the verdicts on kernels while the server runs, so that an edit costs
// only the kernels that it touches.
#include "ir/VerdictStore.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace cudatidy {
namespace {

/// When the newer of two tables is full, the older one is dropped.
class RecentVerdicts : public VerdictStore {
public:
  RecentVerdicts() noexcept { Current = this; }

  std::optional<std::string> load(StringRef Key) override {
    const std::scoped_lock Held(Lock);
    if (const auto Known = Newer.find(Key); Known != Newer.end())
      return Known->second;
    const auto Known = Older.find(Key);
    if (Known == Older.end())
      return std::nullopt;
    return Newer[Key] = Known->second;
  }

  void store(StringRef Key, std::string Bytes) override {
    constexpr size_t MaxEntries = 4096;
    const std::scoped_lock Held(Lock);
    if (Newer.size() >= MaxEntries)
      Older = std::exchange(Newer, {});
    Newer[Key] = std::move(Bytes);
  }

private:
  std::mutex Lock;
  llvm::StringMap<std::string> Newer, Older;
};

RecentVerdicts Registered;

} // namespace
} // namespace cudatidy
