// Turns the cuda-* checks on in clangd.
#include "project/Config.h"
#include "tools/clangd/HeaderFixes.h"
#include "tools/clangd/Hooks.h"
#include "tools/clangd/Hovers.h"
#include "tools/clangd/Summaries.h"

using namespace llvm;
using clang::tidy::ClangTidyOptions;

namespace cudatidy {

ClangTidyOptions tidyOptionsFor(TidyProvider Provider, StringRef File) {
  ClangTidyOptions Options = stock::tidyOptionsFor(Provider, File);
  // There is no provider under --clang-tidy=false.
  if (!Provider)
    return Options;

  collectHeaderFixes();
  keepUnitsForHovers();
  useStoredSummaries();
  selectChecks(Options, "");
  return Options;
}

std::optional<bool> isFastCheck(StringRef Check) {
  return Check.starts_with("cuda-") ? true : stock::isFastCheck(Check);
}

} // namespace cudatidy
