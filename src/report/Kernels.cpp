// The table of --kernels.
#include "report/Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cudatidy {

void writeKernels(const Report &R, raw_ostream &OS) {
  constexpr unsigned Width = 14;
  const ArrayRef<Question> Columns = ArrayRef(AllQuestions).drop_back();
  const auto PlaceOf = [&](const Location &Where) {
    return printable(displayPath(R, Where.File)) + ":" + utostr(Where.Line);
  };
  for (const Question Asked : Columns)
    OS << left_justify(wordFor(Asked), Width);
  OS << "kernel\n";
  for (const KernelRow &Kernel : R.Kernels) {
    for (const Question Asked : Columns)
      OS << left_justify(wordFor(Kernel.verdict(Asked)), Width);
    OS << printable(Kernel.Name) << " (" << PlaceOf(Kernel.Where) << "), "
       << (Kernel.Launches.empty()
               ? "no launch used"
               : "launched at " +
                     join(map_range(Kernel.Launches, PlaceOf), ", "))
       << '\n';
    if (!Kernel.Contract.empty())
      OS << "    contract: " << printable(Kernel.Contract) << '\n';
    for (const auto [Asked, Answer] : zip(AllQuestions, Kernel.Answers))
      for (const std::string &Reason : Answer.Reasons)
        OS << "    " << wordFor(Asked) << ": " << printable(Reason) << '\n';
  }
}

} // namespace cudatidy
