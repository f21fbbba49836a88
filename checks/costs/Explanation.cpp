#include "costs/Explanation.h"

#include "Evidence.h"
#include "values/Origin.h"
#include "llvm/Support/FormatVariadic.h"

namespace cudatidy {

static std::string meanOf(unsigned Total, size_t Count) {
  return Total % Count == 0
             ? std::to_string(Total / Count)
             : llvm::formatv("{0:F1}", 1.0 * Total / Count).str();
}

std::string describe(const AccessCost &Cost) {
  const std::string Head =
      verb(*Cost.At).str() + " " +
      nameOfMemory(Cost.At->Value,
                   Cost.IsShared ? "shared memory" : "global memory") +
      ": ";
  const size_t Count = Cost.Requests.size();
  if (Count == 0)
    return Head + "unknown, as it depends on data or is not reached";
  const std::string Units = meanOf(Cost.Units, Count);
  return Head + Units + (Cost.IsShared ? " wavefront" : " sector") +
         (Units == "1" ? "" : "s") + " a request" +
         (Cost.Units > Cost.Least
              ? ", where " + meanOf(Cost.Least, Count) + " would do"
              : "");
}

std::string explainCosts(Program &Unit) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  const SourceManager &Sources = Unit.context().getSourceManager();
  for (const KernelCosts &Each : findCosts(Unit)) {
    OS << Each.Kernel->Function->fullName() << ": "
       << (Each.Accesses.empty() ? "no access was measured"
                                 : Each.Shown.Description)
       << '\n';
    for (const AccessCost &Cost : Each.Accesses) {
      Sources.getExpansionLoc(placeOf(*Cost.At).first)
          .print(OS << "  ", Sources);
      OS << ": " << describe(Cost);
      if (!Cost.Requests.empty())
        OS << " (" << Cost.Units << " in " << Cost.Requests.size() << ")";
      OS << '\n';
    }
  }
  return Text;
}

bool CostCheck::warnAbout(const AccessCost &Cost, const KernelCosts &All,
                          const Twine &Message) {
  const auto [Where, In] = placeOf(*Cost.At);
  // `s[b] += s[a]` has three accesses and one cause.
  const SourceManager &Sources =
      functionOf(In->Function)->getASTContext().getSourceManager();
  const SourceLocation Written = Sources.getExpansionLoc(Where);
  if (!Lines
           .insert({Sources.getFileID(Written),
                    Sources.getSpellingLineNumber(Written),
                    baseOf(Cost.At->Value)})
           .second ||
      !warn(Where, Message))
    return false;
  noteCalls(In);
  noteExecution(*this, All.Shown,
                Twine("it is ") +
                    (&Cost == &All.Accesses.front() ? "the costliest access"
                                                    : "not the costliest") +
                    " of the kernel" +
                    (Cost.Repeats > 1 ? ", and lies in a loop" : ""),
                Where);
  return true;
}

void CostCheck::examine(Program &Unit) {
  Lines.clear();
  for (const KernelCosts &All : findCosts(Unit))
    for (const AccessCost &Cost : All.Accesses)
      if (!Cost.Requests.empty() && !Cost.HasNeighbours && !Cost.HasFreeStride)
        examine(Cost, All, Unit);
}

} // namespace cudatidy
