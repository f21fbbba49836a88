#include "Evidence.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {
namespace {

class BarrierCount : public Check {
public:
  using Check::Check;

private:
  static std::string messageOf(const Violation &Found) {
    const Step::Kinds Kind = Found.First.At->Takes->Kind;
    const bool IsNamed = Kind == Step::NamedSync || Kind == Step::NamedArrive;
    const auto Counted = [](int64_t Count, StringRef What) {
      return std::to_string(Count) + " " + What.str() + (Count == 1 ? "" : "s");
    };
    const std::string Expects =
        (IsNamed ? "this barrier expects " : "this mbarrier expects ") +
        Counted(Found.Size, Found.Kind == Violation::WrongBytes ? "byte"
                            : IsNamed                           ? "thread"
                                                                : "arrival");
    const std::string Got = std::to_string(Found.Offset);
    switch (Found.Kind) {
    case Violation::TooFewArrivals:
      return Expects + " and gets " + (Found.Offset ? Got : "none") +
             ", so the wait never ends";
    case Violation::WaitCycle:
      return "the threads that would end this wait are waiting themselves, so "
             "the kernel hangs";
    case Violation::TooManyArrivals:
      return Expects + " and gets " + (Found.Offset < 0 ? "more" : Got) +
             ", so it completes too early";
    case Violation::WrongBytes:
      return Expects + ", but its copies bring " +
             (Found.Offset < 0 ? "some" : Got) +
             (Found.Offset < 0 || Found.Offset > Found.Size
                  ? ", so it completes too early or never"
                  : ", so the wait never ends");
    default:
      return "this gives a barrier a count of " + Got +
             ", and another warp gives it " + std::to_string(Found.Size) +
             "; they must agree";
    }
  }

  /// Such as "warps 0-3, 8 of block 1". It has the warps of each block.
  static std::string
  namesOf(const std::map<unsigned, std::set<unsigned>> &Blocks,
          bool HasCluster) {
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

  void report(const ShownViolation &Found) {
    const auto [Where, Frame] = placeIn(*Found.Kernel, *Found.First.At);
    if (!warn(Where, messageOf(Found)))
      return;
    noteCalls(Frame);
    if (Found.Use)
      note(placeIn(*Found.Kernel, *Found.Use).first,
           "the expected number is given here");
    const Triple &Cluster = Found.Shown.Setup.Cluster;
    const unsigned Blocks = Cluster[0] * Cluster[1] * Cluster[2];
    llvm::MapVector<const Event *, std::map<unsigned, std::set<unsigned>>>
        Stands;
    for (const Party &Each : Found.Waiting)
      if (Each.Block / Blocks == Found.First.Block / Blocks)
        Stands[Each.At][Each.Block % Blocks].insert(Each.Thread / WarpScope);
    for (const auto &[At, Warps] : Stands)
      note(placeIn(*Found.Kernel, *At).first,
           namesOf(Warps, Blocks > 1) +
               (Warps.size() == 1 && Warps.begin()->second.size() == 1
                    ? " waits here"
                    : " wait here"));
    noteExecution(*this, Found,
                  Stands.empty() ? "the numbers differ" : "no thread can go on",
                  Where);
  }

  void examine(Program &Unit) override {
    // Runs with other sizes stop at other barriers, for the same reason.
    llvm::DenseSet<const Trace *> Kernels;
    for (const ShownViolation *Found :
         violationsOf(Question::Barriers,
                      {Violation::TooFewArrivals, Violation::TooManyArrivals,
                       Violation::WrongBytes, Violation::WaitCycle,
                       Violation::CountsDiffer},
                      Unit))
      if (Kernels.insert(Found->Kernel).second)
        report(*Found);
  }
};

} // namespace

DEFINE_CHECK(BarrierCount)

} // namespace cudatidy
