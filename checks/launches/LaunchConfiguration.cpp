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
  static const char *formatOf(Refusal::Kinds Kind) {
    switch (Kind) {
    case Refusal::EmptyGrid:
      return "the grid is empty in {2}";
    case Refusal::EmptyBlock:
      return "the block is empty in {2}";
    case Refusal::Threads:
      return "a block has {0} threads, and may have {1}";
    case Refusal::LaunchBounds:
      return "a block has {0} threads, and the kernel's __launch_bounds__ "
             "allow {1}";
    case Refusal::BlockDepth:
      return "a block has {0} threads in z, and may have {1}";
    case Refusal::GridSize:
      return "the grid has {0} blocks in {2}, and may have {1}";
    case Refusal::Cluster:
      return "the grid has {0} blocks in {2}, which clusters of {1} do not "
             "divide";
    case Refusal::SharedMemory:
      return "it asks for {0} bytes of dynamic shared memory, and may have {1} "
             "unless "
             "cudaFuncAttributeMaxDynamicSharedMemorySize is set";
    case Refusal::Swapped:
      return "the grid and the block seem swapped: there are always {0} "
             "blocks, and "
             "the launch fails once a block has over {1} threads";
    case Refusal::Primitive:
      return "a block has {0} threads, but the kernel uses CUB for blocks of "
             "{1}, "
             "so its results are wrong";
    case Refusal::Assertion:
      return "with this block of {0} threads, every thread fails an assertion";
    }
    llvm_unreachable("all kinds are listed");
  }

  void report(const Event &Started, const Refusal &Found, Program &Unit) {
    const bool IsAtCaller = Found.SizedBy && !Found.SizedBy->IsStored;
    const std::string Text =
        llvm::formatv(/*Validate=*/false, formatOf(Found.Kind), Found.Value,
                      Found.Limit, "xyz"[Found.Axis]);
    if (!warn(
            beginOf(IsAtCaller ? Found.SizedBy : Started.Site),
            (Found.Kind < Refusal::Swapped ? "the kernel does not run: " : "") +
                Text))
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
