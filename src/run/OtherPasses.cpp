#include "run/OtherPasses.h"
#include "project/Architectures.h"
#include "run/Merge.h"
#include "run/Relatives.h"

using namespace llvm;

namespace cudatidy {

static std::vector<Pass> passesAfter(const Analysed &First, Project &Sources,
                                     const RunOptions &Options) {
  if (!isAskedFor(First) || First.Of.isHostCode() || !First.Failure.empty() ||
      !First.Made.ParseError.empty())
    return {};
  const auto Built =
      expectedToOptional(passesOf(First.Of.Command, Options.Translation));
  std::vector<Pass> Others;
  if (Built && Built->size() > 2) {
    std::vector<StringRef> Texts;
    Texts.reserve(First.Made.ProjectFiles.size());
    for (const ProjectFile &File : First.Made.ProjectFiles)
      Texts.push_back(Sources.text(File.Path));
    Others = otherDevicePasses(*Built, Texts);
  }
  if (First.Made.DropsHostWork)
    Others.push_back({Pass::Host, ""});
  return Others;
}

std::vector<Gap> addOtherPasses(std::vector<Analysed> &Passes, Project &Sources,
                                const RunOptions &Options) {
  std::vector<Gap> Gaps;
  const auto AddGap = [&](const Unit &Of, const Pass &Which, const Twine &Why) {
    Gaps.push_back(
        gapOfFile(Of.Command.Filename, "the pass for " + nameOf(Which) +
                                           " compiles other code, and " + Why));
  };
  if (Options.Passes == PassChoice::All)
    return Gaps;
  std::vector<std::pair<Unit, Pass>> Needed;
  for (const Analysed &First : Passes)
    for (const Pass &Which : passesAfter(First, Sources, Options))
      if (Options.Passes == PassChoice::Needed)
        Needed.emplace_back(First.Of, Which);
      else
        AddGap(First.Of, Which, "--passes=device leaves it out");
  for (Analysed &Next : analysePasses(Needed, Options))
    if (const std::string Cause = Next.Failure + Next.Made.ParseError;
        Cause.empty())
      Passes.push_back(std::move(Next));
    else
      AddGap(Next.Of, Next.Which, "does not parse (" + Cause + ")");
  return Gaps;
}

} // namespace cudatidy
