#include "tools/clangd/Summaries.h"
#include "Check.h"
#include "run/Cache.h"
#include "run/StoredProgram.h"
#include <mutex>

namespace cudatidy {

static std::shared_ptr<Program>
makeProgram(ASTContext &Context, ProjectNames Names, Preprocessor *PP) {
  const SourceManager &Sources = Context.getSourceManager();
  const OptionalFileEntryRef File =
      Sources.getFileEntryRefForID(Sources.getMainFileID());
  LinkSetup Setup =
      File ? storedProgramOf(File->getFileEntry().tryGetRealPathName(),
                             defaultCacheFolder())
           : LinkSetup();
  Setup.IsPlain = !Context.getLangOpts().CUDA;
  if (Setup.IsPlain && !Setup.Whole && !(PP && seesRuntime(*PP)))
    return nullptr;
  return std::make_shared<Program>(Context, std::move(Names), PP,
                                   std::move(Setup));
}

void useStoredSummaries() {
  static std::once_flag Once;
  std::call_once(Once, [] { Check::MakeProgram = makeProgram; });
}

} // namespace cudatidy
