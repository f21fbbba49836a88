#include "Evidence.h"
#include "analysis/Protocols.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {
namespace {

class BarrierCount : public Check {
public:
  using Check::Check;

private:
  static std::string messageOf(const Miscount &Found) {
    const Step::Kinds Kind = Found.At->Takes->Kind;
    const bool IsNamed = Kind == Step::NamedSync || Kind == Step::NamedArrive;
    const auto Counted = [](int64_t Count, StringRef What) {
      return std::to_string(Count) + " " + What.str() + (Count == 1 ? "" : "s");
    };
    const std::string Expects =
        (IsNamed ? "this barrier expects " : "this mbarrier expects ") +
        Counted(Found.Expected, Found.Kind == Miscount::WrongBytes ? "byte"
                                : IsNamed                          ? "thread"
                                                                   : "arrival");
    const std::string Got = std::to_string(Found.Got);
    switch (Found.Kind) {
    case Miscount::TooFewArrivals:
      return Expects + " and gets " + (Found.Got ? Got : "none") +
             ", so the wait never ends";
    case Miscount::Cycle:
      return "the threads that would end this wait are waiting themselves, so "
             "the kernel hangs";
    case Miscount::TooManyArrivals:
      return Expects + " and gets " + (Found.Got < 0 ? "more" : Got) +
             ", so it completes too early";
    case Miscount::WrongBytes:
      return Expects + ", but its copies bring " +
             (Found.Got < 0 ? "some" : Got) +
             (Found.Got < 0 || Found.Got > Found.Expected
                  ? ", so it completes too early or never"
                  : ", so the wait never ends");
    case Miscount::CountsDiffer:
      return "this gives a barrier a count of " + Got +
             ", and another warp gives it " + std::to_string(Found.Expected) +
             "; they must agree";
    }
    llvm_unreachable("every kind has a message");
  }

  /// Such as "warps 0-3, 8 of block 1".
  static std::string namesOf(ArrayRef<ThreadId> Threads, bool HasCluster) {
    std::map<unsigned, std::set<unsigned>> Blocks;
    for (const ThreadId Each : Threads)
      Blocks[Each.Block].insert(Each.Thread / WarpScope);
    SmallVector<std::string> Parts;
    for (const auto &[Block, Warps] : Blocks) {
      std::string Text;
      for (const unsigned Warp : Warps)
        if (!Warps.count(Warp - 1))
          Text += (Text.empty() ? "" : ", ") + std::to_string(Warp);
        else if (!Warps.count(Warp + 1))
          Text += "-" + std::to_string(Warp);
      Parts.push_back((Warps.size() == 1 ? "warp " : "warps ") + Text +
                      (HasCluster ? " of block " + std::to_string(Block) : ""));
    }
    return llvm::join(Parts, " and ");
  }

  void report(const Miscount &Found, const ProtocolFaults &In) {
    const auto [Where, Frame] = placeIn(*In.Kernel, *Found.At);
    if (!warn(Where, messageOf(Found)))
      return;
    noteCalls(Frame);
    if (Found.Source)
      note(placeIn(*In.Kernel, *Found.Source).first,
           "the expected number is given here");
    for (const Miscount::Stand &Each : Found.Stands)
      note(placeIn(*In.Kernel, *Each.At).first,
           namesOf(Each.Warps, In.HasCluster) +
               (Each.Warps.size() == 1 ? " waits here" : " wait here"));
    noteExecution(*this, In.Shown,
                  Found.Stands.empty() ? "the numbers differ"
                                       : "no thread can go on",
                  Where);
  }

  void examine(Program &Unit) override {
    for (const ProtocolFaults &Each : findProtocolFaults(Unit))
      if (Each.Played.Stopped)
        report(*Each.Played.Stopped, Each);
  }
};

} // namespace

DEFINE_CHECK(BarrierCount)

} // namespace cudatidy
