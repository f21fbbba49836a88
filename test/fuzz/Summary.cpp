// The input is a byte that chooses a file of the program in program/, and the
// code of its summary. The seeds are what the command has just written for that
// program, so they follow the format. fuzz-result covers a summary's lists.
#include "link/Linker.h"
#include "parse/Result.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <fstream>

using namespace cudatidy;

static std::vector<Module> Sound;

static void link(std::vector<Module> Modules) {
  const Graph Whole(std::move(Modules));
  Terms Pool;
  Linker Joined(Whole, Pool);
  for (unsigned In = 0; In < Whole.modules().size(); ++In)
    for (const Node Each : Whole.nodesOf(In)) {
      for (const Promise *Made : Joined.promisesOf(Each))
        Joined.bodyOf(*Made->Maker);
      (void)Joined.promisesMetIn(Each);
      (void)Joined.waitsOf(Each);
      (void)Joined.effectsOf(Each);
      (void)Joined.meetsSuspectEffect(Each);
      (void)Joined.launchesOf(Each);
      (void)Joined.hasTellingCaller(Each, /*AlsoLimits=*/true);
      (void)Joined.callsOf(Each);
    }
}

extern "C" int LLVMFuzzerInitialize(int *, char ***) {
  std::error_code Failed;
  for (llvm::sys::fs::directory_iterator Entry(SUMMARIES, Failed), End;
       Entry != End && !Failed; Entry.increment(Failed))
    if (const auto Bytes = llvm::MemoryBuffer::getFile(Entry->path()))
      if (std::optional<Result> Read = deserialize((*Bytes)->getBuffer())) {
        std::ofstream(CORPUS "/seed" + std::to_string(Sound.size()))
            << static_cast<char>(Sound.size()) << Read->Exports.Code;
        Sound.push_back({std::make_shared<Summary>(Read->Exports), {}});
      }
  if (Sound.size() != 2)
    llvm::report_fatal_error("no summaries; run ctest -R fuzz-summary first");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  if (Size == 0)
    return 0;
  std::vector<Module> Modules = Sound;
  Module &Damaged = Modules[static_cast<uint8_t>(Data[0]) % Modules.size()];
  Summary Changed = *Damaged.Of;
  Changed.Code.assign(Data + 1, Size - 1);
  Damaged.Of = std::make_shared<Summary>(std::move(Changed));
  link(std::move(Modules));
  return 0;
}
