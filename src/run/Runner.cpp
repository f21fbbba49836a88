#include "run/Runner.h"
#include "compile/Files.h"
#include "parse/Frontend.h"
#include "project/Config.h"
#include "report/Report.h"
#include "run/Cache.h"
#include "run/Preambles.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <csignal>
#include <deque>

using namespace llvm;

namespace cudatidy {
namespace {

struct Job {
  Analysed Outcome;
  CompileCommand Translated;
  std::string Key;
  /// The checkout, which may lie elsewhere when the cache is next read.
  std::string Root;
  uint64_t Size = 0;
  bool IsBeingEdited = false;
};

class Runner {
public:
  explicit Runner(const RunOptions &Options)
      : Options(Options), Store(Options.CacheFolder, Options.CacheBytes),
        Pool(Options.Limits) {}

  /// Returns the signal that stopped it, or zero.
  int run(ArrayRef<Unit> Units) {
    for (const Unit &Each : Units)
      add(Each, Pass());
    if (const int Signal = drain(); Signal != 0 || !Options.AllPasses)
      return Signal;
    for (size_t I = 0, First = Jobs.size(); I < First; ++I)
      addOtherPasses(Jobs[I].Outcome);
    return drain();
  }

  std::vector<Analysed> take() {
    std::vector<Analysed> All;
    All.reserve(Jobs.size());
    for (Job &Each : Jobs)
      All.push_back(std::move(Each.Outcome));
    return All;
  }

private:
  void addOtherPasses(const Analysed &First) {
    if (none_of(First.Made.ProjectFiles,
                [](const ProjectFile &File) { return File.NamesArchitecture; }))
      return;
    if (const auto Passes =
            expectedToOptional(passesOf(First.Of.Command, Options.Translation)))
      for (const Pass &Next : drop_begin(*Passes))
        add(First.Of, Next);
  }

  static Error prepare(Job &New, const TranslateOptions &Translation) {
    const CompileCommand &Command = New.Outcome.Of.Command;
    Expected<std::string> Text = readText(Command.Filename);
    if (!Text)
      return Text.takeError();
    New.Size = Text->size();
    return translate(Command, Translation).moveInto(New.Translated);
  }

  void add(const Unit &Of, const Pass &Which) {
    Job &New = Jobs.emplace_back();
    New.Outcome.Of = Of;
    TranslateOptions Translation = Options.Translation;
    Translation.ThePass = Which;
    if (Error Failed = prepare(New, Translation)) {
      New.Outcome.Failure = toString(std::move(Failed));
      return;
    }
    New.Root = findReportRoot(sys::path::parent_path(New.Translated.Filename));
    if (realPath(New.Root) != New.Root || New.Root == "/")
      New.Root.clear();
    std::vector<std::string> Parts = New.Translated.CommandLine;
    append_range(Parts, ArrayRef<std::string>(
                            {New.Translated.Directory, Of.Settings->Text,
                             Options.UseShortcuts ? "quick" : "full"}));
    New.Key = Cache::key(Parts, New.Root);
    if (std::optional<Result> Known = Store.load(New.Key, New.Root)) {
      accept(New, std::move(*Known));
      New.Outcome.WasCached = true;
    } else {
      Pending.push_back(&New);
    }
  }

  static void accept(Job &Done, Result Made) {
    Made.Inputs = {}; // They are most of its size.
    Done.Outcome.Made = std::move(Made);
  }

  /// The entry that says that a file's own headers are worth precompiling.
  static std::string markOf(const Job &Of) { return Of.Key + ".edited"; }

  int drain() {
    Left = Pending.size();
    if (Left == 0)
      return 0;
    Store.scratch(); // Settles the cache's folder before any worker sees it.
    Preambles Shared(Store, Pool);
    for (Job *Each : std::exchange(Pending, {})) {
      // More stale files than this come from a new branch, not from an editor.
      constexpr size_t MaxEditedFiles = 4;
      Each->IsBeingEdited = Left <= MaxEditedFiles && Store.has(Each->Key);
      // clang-tidy's own checks watch the preprocessor and read any body.
      if (!Options.UseShortcuts ||
          !Each->Outcome.Of.Settings->HasOnlyCudaChecks)
        submit(*Each, {});
      else
        Shared.add(Each->Translated,
                   Each->IsBeingEdited && Store.has(markOf(*Each)),
                   [this, Each](const Result *Preamble) {
                     submit(*Each, {true, Preamble, Store.home()});
                   });
    }
    Shared.start();
    showProgress();
    return Pool.run();
  }

  void submit(Job &Next, const Shortcuts &Allowed) {
    const auto Work = [&Next, Allowed] {
      return serialize(
          analyse(Next.Translated, *Next.Outcome.Of.Settings, Allowed));
    };
    const auto Done = [this, &Next, Allowed](const Outcome &Ended) {
      finish(Next, Ended, Allowed.SkipLibraryBodies);
    };
    Pool.submit(Next.Size, {Work, Done});
  }

  void finish(Job &Done, const Outcome &Ended, bool TookShortcuts) {
    const bool HasFinished = Ended.How == Outcome::Finished;
    std::optional<Result> Made =
        HasFinished ? deserialize(Ended.Text) : std::nullopt;
    // Only a full parse may say that something is wrong with a file.
    if (TookShortcuts &&
        (Made ? !Made->ParseError.empty() : Ended.How <= Outcome::Crashed)) {
      submit(Done, {});
      return;
    }
    if (Made) {
      // Fewer are parsed sooner than they are precompiled, for many edits.
      constexpr uint64_t ManyHeaderBytes = 3 << 20;
      if (Done.IsBeingEdited && Made->HeaderBytes > ManyHeaderBytes)
        Store.store(markOf(Done), {});
      Store.store(Done.Key, *Made, Done.Root);
      accept(Done, std::move(*Made));
    } else {
      Done.Outcome.Failure =
          HasFinished ? "the worker's answer is damaged" : Ended.Text;
    }
    --Left;
    showProgress();
  }

  void showProgress() const {
    if (Options.Progress)
      Options.Progress(Jobs.size() - Left, Jobs.size());
  }

  const RunOptions &Options;
  Cache Store;
  Workers Pool;
  std::deque<Job> Jobs;
  std::vector<Job *> Pending;
  size_t Left = 0;
};

} // namespace

std::vector<Analysed> analyseUnits(ArrayRef<Unit> Units,
                                   const RunOptions &Options) {
  int Signal = 0;
  {
    Runner All(Options);
    Signal = All.run(Units);
    if (Signal == 0)
      return All.take();
  }
  std::signal(Signal, SIG_DFL);
  std::raise(Signal);
  std::_Exit(128 + Signal);
}

} // namespace cudatidy
