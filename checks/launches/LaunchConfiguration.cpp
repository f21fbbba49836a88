#include "Check.h"
#include "analysis/Refusals.h"
#include "cuda/Launches.h"
#include "source/Walk.h"
#include "llvm/Support/FormatVariadic.h"

namespace cudatidy {
namespace {

class LaunchConfiguration : public Check {
public:
  using Check::Check;

private:
  static std::string causeOf(const Refusal &Found) {
    using llvm::formatv;
    const char Axis = "xyz"[Found.Axis];
    const auto Value = Found.Value, Limit = Found.Limit;
    switch (Found.Kind) {
    case Refusal::EmptyGrid:
      return formatv("the grid is empty in {0}", Axis);
    case Refusal::EmptyBlock:
      return formatv("the block is empty in {0}", Axis);
    case Refusal::Threads:
      return formatv("a block has {0} threads, and may have {1}", Value, Limit);
    case Refusal::LaunchBounds:
      return formatv("a block has {0} threads, and the kernel's "
                     "__launch_bounds__ allow {1}",
                     Value, Limit);
    case Refusal::BlockDepth:
      return formatv("a block has {0} threads in z, and may have {1}", Value,
                     Limit);
    case Refusal::GridSize:
      return formatv("the grid has {0} blocks in {1}, and may have {2}", Value,
                     Axis, Limit);
    case Refusal::Cluster:
      return formatv(
          "the grid has {0} blocks in {1}, which clusters of {2} do not divide",
          Value, Axis, Limit);
    case Refusal::SharedMemory:
      return formatv(
          "it asks for {0} bytes of dynamic shared memory, and may have {1} "
          "unless cudaFuncAttributeMaxDynamicSharedMemorySize is set",
          Value, Limit);
    case Refusal::Swapped:
      return formatv(
          "the grid and the block seem swapped: there are always {0} blocks, "
          "and the launch fails once a block has over {1} threads",
          Value, Limit);
    case Refusal::Primitive:
      return formatv("a block has {0} threads, but the kernel uses CUB for "
                     "blocks of {1}, so its results are wrong",
                     Value, Limit);
    case Refusal::Assertion:
      return formatv(
          "with this block of {0} threads, every thread fails an assertion",
          Value);
    }
    llvm_unreachable("all kinds are listed");
  }

  void report(const Event &Started, const Refusal &Found, Program &Unit) {
    const bool IsAtCaller = Found.SizedBy && !Found.SizedBy->IsStored;
    if (!warn(
            beginOf(IsAtCaller ? Found.SizedBy : Started.Site),
            (Found.Kind < Refusal::Swapped ? "the kernel does not run: " : "") +
                causeOf(Found)))
      return;
    Unit.linkage().askAbout(Started);
    if (IsAtCaller)
      note(Started.Site, "the launch is here");
    else if (Found.SizedBy)
      note(Found.SizedBy, "the sizes come from here");
    if (Found.Against)
      note(Found.Against, Found.Kind == Refusal::Primitive
                              ? "it is used here"
                              : "the assertion is here");
  }

  void reportComma(const CXXConstructExpr &Made) {
    const ParenExpr *List = commaInSize(Made);
    if (List &&
        warn(List->getBeginLoc(),
             "this is the comma operator, so the dim3 gets only the last "
             "number, as its x; write dim3(x, y)") &&
        List->getBeginLoc().isFileID())
      note(List->getBeginLoc(), "give it all the numbers",
           {FixItHint::CreateInsertion(List->getBeginLoc(), "dim3")});
  }

  void examine(Program &Unit) override {
    for (const Trace *Host : Unit.launchers())
      for (const Event &E : Host->Events)
        if (E.Kind == Event::Launched)
          for (const Refusal &Found : findRefusals(E, Unit))
            report(E, Found, Unit);
    for (const FunctionDecl *Function : Unit.index().functions())
      if (Unit.index().outline(*Function).has(Outline::CommaSize))
        forEach<CXXConstructExpr>(
            Function->getBody(),
            [&](const CXXConstructExpr &Made) { reportComma(Made); });
  }
};

} // namespace

DEFINE_CHECK(LaunchConfiguration)

} // namespace cudatidy
