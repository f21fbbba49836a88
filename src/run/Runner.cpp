#include "run/Runner.h"
#include "compile/Files.h"
#include "ir/VerdictStore.h"
#include "ir/Verify.h"
#include "parse/Frontend.h"
#include "project/Config.h"
#include "report/Report.h"
#include "run/Cache.h"
#include "run/Preambles.h"
#include "run/StoredProgram.h"
#include "tracer/Linkage.h"
#include "llvm/ADT/StringExtras.h"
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
  /// Null for an analysis.
  const SurveyJob *Survey = nullptr;
  LinkSetup Links;
  std::vector<Repair> Repairs;
  /// The precompiled headers that it can start from, the smallest first.
  std::vector<const Result *> Layers;
  /// The result of the failed parse, while the file is retried as an NVRTC
  /// source.
  std::optional<Result> ForNvcc;
  /// For a LinkJob: the parked worker of the first analysis.
  std::shared_ptr<ParkedWorker> Parse;
  uint64_t Size = 0;
  bool IsBeingEdited = false;
  bool IsCuda = true;

  bool hasStockChecks() const {
    return !Links.IsPlain && !Outcome.Of.Settings->HasOnlyCudaChecks;
  }
};

class CachedVerdicts : public VerdictStore {
public:
  explicit CachedVerdicts(Cache &Store) : Store(Store) {}

  std::optional<std::string> load(StringRef Key) override {
    std::optional<Result> Known = Store.load(Cache::key(Key.str()));
    return Known ? std::optional(std::move(Known->Verdicts)) : std::nullopt;
  }
  void store(StringRef Key, std::string Bytes) override {
    Result Entry;
    Entry.Verdicts = std::move(Bytes);
    Store.store(Cache::key(Key.str()), Entry);
  }

private:
  Cache &Store;
};

class Runner {
public:
  explicit Runner(const RunOptions &Options)
      : Options(Options), Store(Options.CacheFolder, Options.CacheBytes),
        Copies(Options.SummariesOut, 0), Shards(Options.SummariesIn, 0),
        Pool(Options.Limits) {}

  /// Returns the signal that stopped it, or zero.
  int run(ArrayRef<Unit> Units) {
    for (const Unit &Each : Units)
      add(Each, Pass());
    for (const Unit &Each :
         Options.Passes == PassChoice::All ? Units : ArrayRef<Unit>())
      if (!Each.isHostCode())
        addAllPasses(Each);
    return drain();
  }

  int run(ArrayRef<std::pair<Unit, Pass>> Passes) {
    for (const auto &[Of, Which] : Passes)
      add(Of, Which);
    return drain();
  }

  void recall(ArrayRef<Unit> Units) {
    IsRecalling = true;
    for (const Unit &Each : Units)
      add(Each, Pass());
  }

  int run(ArrayRef<LinkJob> Again) {
    for (const LinkJob &Each : Again)
      add(Each.First->Of, Each.First->Which, nullptr, &Each);
    return drain();
  }

  int run(ArrayRef<SurveyJob> Surveys) {
    for (const SurveyJob &Each : Surveys)
      add(Each.Of, Each.Which, &Each);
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
  void addAllPasses(const Unit &Of) {
    if (const auto Passes =
            expectedToOptional(passesOf(Of.Command, Options.Translation)))
      for (const Pass &Next : drop_begin(*Passes))
        add(Of, Next);
  }

  static Error prepare(Job &New, const TranslateOptions &Translation) {
    const CompileCommand &Command = New.Outcome.Of.Command;
    Expected<std::string> Text = readText(Command.Filename);
    if (!Text)
      return Text.takeError();
    New.Size = Text->size();
    New.IsCuda = !New.Outcome.Of.isHostCode();
    return (New.IsCuda ? translate : translateHost)(Command, Translation)
        .moveInto(New.Translated);
  }

  void add(const Unit &Of, const Pass &Which, const SurveyJob *Survey = nullptr,
           const LinkJob *Again = nullptr) {
    Job &New = Jobs.emplace_back();
    New.Survey = Survey;
    New.Outcome.Of = Of;
    New.Outcome.Which = Which;
    New.Links = Again ? LinkSetup{false, Again->Whole, Again->Own}
                      : LinkSetup{Options.Links && !Survey};
    New.Parse = Again ? Again->First->Parse : nullptr;
    New.Links.IsPlain = Of.IsPlain;
    New.Links.WantsProofs = Options.WantsProofs;
    TranslateOptions Translation = Options.Translation;
    Translation.ThePass = Which;
    if (Error Failed = prepare(New, Translation)) {
      New.Outcome.Failure = toString(std::move(Failed));
      return;
    }
    // The checkout may lie elsewhere when the cache is next read.
    std::string &Root = New.Outcome.Root, &Key = New.Outcome.Key;
    Root = findReportRoot(sys::path::parent_path(New.Translated.Filename));
    if (realPath(Root) != Root || Root == "/" || Survey)
      Root.clear();
    std::vector<std::string> Parts = New.Translated.CommandLine;
    append_range(Parts, ArrayRef<std::string>(
                            {New.Translated.Directory, Of.Settings->Text,
                             Survey ? Survey->Asked.digest() : "",
                             Options.UseShortcuts ? "quick" : "full",
                             Of.IsPlain ? "plain" : "checked",
                             Again                  ? Again->Digest
                             : New.Links.Summarises ? "summary"
                                                    : "alone"}));
    Key = Cache::key(Parts, Root);
    std::optional<Result> Known = Shards.load(Key, Root);
    if (!Known)
      Known = Store.load(Key, Root);
    // A file that is recalled only for linking shows no verdicts, and so needs
    // no proofs.
    if (Known && (!Known->LacksProofs || !Options.WantsProofs || IsRecalling)) {
      accept(New, std::move(*Known));
      New.Outcome.WasCached = true;
    } else {
      Pending.push_back(&New);
    }
  }

  void accept(Job &Done, Result Made) {
    Analysed &Outcome = Done.Outcome;
    if (Done.Links.Summarises) {
      Copies.store(Outcome.Key, Made, Outcome.Root);
      std::string Hashes = utohexstr(hashBytes(Made.Exports.Code));
      for (const ProjectFile &File : Made.ProjectFiles)
        Hashes += utohexstr(File.Hash);
      Outcome.Version = hashBytes(Hashes);
      Outcome.Exports = std::make_shared<Summary>(std::move(Made.Exports));
    }
    Made.Inputs = {}; // They are most of the result's size.
    Outcome.Made = std::move(Made);
  }

  /// The key of the entry that marks a file's own headers as worth
  /// precompiling.
  static std::string markOf(const Job &Of) {
    return Of.Outcome.Key + ".edited";
  }

  int drain() {
    Left = Pending.size();
    if (Left == 0)
      return 0;
    Store.scratch(); // Settles the cache's folder before any worker sees it.
    Preambles Shared(Store, Pool, Book.emplace(Store));
    for (Job *Each : std::exchange(Pending, {})) {
      // More stale files than this come from a new branch, not from an editor.
      constexpr size_t MaxEditedFiles = 4;
      Each->IsBeingEdited = Left <= MaxEditedFiles && !Each->Survey &&
                            Store.has(Each->Outcome.Key);
      if (Each->Parse && Each->Parse->isWaiting())
        resume(*Each);
      else if (!Options.UseShortcuts)
        submit(*Each, {});
      else
        Shared.add(
            Each->Translated,
            {Each->IsBeingEdited && Store.has(markOf(*Each)),
             Each->hasStockChecks(),
             Each->Survey ? Each->Survey->Edited : std::vector<std::string>()},
            [this, Each](std::vector<const Result *> Layers) {
              Each->Layers = std::move(Layers);
              submit(*Each, shortcutsOf(*Each));
            });
    }
    Shared.start();
    showProgress();
    return Pool.run();
  }

  /// Picks the largest layer that has all the file's repairs, since a repair
  /// cannot be applied to a precompiled header.
  Shortcuts shortcutsOf(const Job &Next) const {
    std::vector<Repair> Wanted = Next.Repairs;
    for (Repair &Each : Wanted)
      Each.File = absolutePath(Each.File, Next.Translated.Directory);
    const Result *Largest = nullptr;
    for (const Result *Layer : Next.Layers)
      if (!Layer->lacksAnyOf(Wanted))
        Largest = Layer;
    return {!Next.hasStockChecks(), Largest, Store.home()};
  }

  /// The file's own repairs, and as a shortcut those learnt from other files.
  /// The latter are left out for files that a survey edits, as their offsets
  /// have moved.
  std::vector<Repair> repairsOf(const Job &Next,
                                const Shortcuts &Allowed) const {
    std::vector<Repair> All = Next.Repairs;
    if (Allowed.any())
      copy_if(Book->all(), std::back_inserter(All), [&](const Repair &Each) {
        return !Next.Survey ||
               !is_contained(Next.Survey->Edited, realPath(Each.File));
      });
    return All;
  }

  void resume(Job &Next) {
    Pool.submit(UINT64_MAX, {[&Next] { return packProgram(Next.Links); },
                             [this, &Next](const Outcome &Ended) {
                               finish(Next, Ended, shortcutsOf(Next));
                             },
                             /*MayPark=*/false, Next.Parse});
  }

  void submit(Job &Next, const Shortcuts &Allowed) {
    const auto Work = [this, &Next, Allowed] {
      CachedVerdicts Verdicts(Store);
      VerdictStore::Current = Store.isPersistent() ? &Verdicts : nullptr;
      const std::vector<Repair> Repairs = repairsOf(Next, Allowed);
      const auto Start = std::chrono::steady_clock::now();
      const auto WhenParsed = [&](LinkSetup &Links) {
        // Repeating a short parse is cheaper than parking a worker.
        constexpr std::chrono::milliseconds Long(250);
        const auto Taken = std::chrono::steady_clock::now() - Start;
        if (Taken > Long || verifiesItself())
          if (const std::optional<std::string> Program =
                  park(Taken / (Long / 10)))
            unpackProgram(*Program, Links);
      };
      return serialize(Next.Survey
                           ? survey(Next.Translated, *Next.Outcome.Of.Settings,
                                    Next.Survey->Asked, Allowed, Repairs)
                           : analyse(Next.Translated, *Next.Outcome.Of.Settings,
                                     Allowed, Repairs, Next.Links, WhenParsed));
    };
    const auto Done = [this, &Next, Allowed](const Outcome &Ended) {
      finish(Next, Ended, Allowed);
    };
    Pool.submit(Next.Size, {Work, Done, /*MayPark=*/Allowed.any() &&
                                            Next.Links.Summarises &&
                                            Options.SummariesOut.empty()});
  }

  /// Returns whether a repair is new, so that another parse would get further.
  /// One error can hide the next.
  static bool addRepairs(Job &Next, ArrayRef<Repair> Found) {
    const size_t Before = Next.Repairs.size();
    for (const Repair &Each : Found)
      if (!is_contained(Next.Repairs, Each))
        Next.Repairs.push_back(Each);
    return Next.Repairs.size() > Before;
  }

  /// Whether the parse as an NVRTC source gets past the error of the parse for
  /// nvcc. A source that includes a host header is not for NVRTC.
  static bool getsFurther(const Result &ForNvrtc, const Result &ForNvcc) {
    const auto FirstError = [](const Result &Of) {
      const auto Found = find_if(Of.Findings, [](const Finding &Each) {
        return Each.Check == ParseErrorCheck;
      });
      return Found == Of.Findings.end() ? Location() : Found->Warning.Where;
    };
    const Location Old = FirstError(ForNvcc), New = FirstError(ForNvrtc);
    return ForNvrtc.ParseError.empty() ||
           (!ForNvrtc.LacksHeader && !ForNvrtc.MayBeForNvrtc &&
            New.File == Old.File && New.Offset > Old.Offset);
  }

  void finish(Job &Done, const Outcome &Ended, const Shortcuts &Taken) {
    const bool HasFinished = Ended.How == Outcome::Finished;
    std::optional<Result> Made =
        HasFinished ? deserialize(Ended.Text) : std::nullopt;
    if (Made && addRepairs(Done, Made->Repairs)) {
      if (!Done.Survey)
        Book->learn(Made->Repairs);
      ++Done.Outcome.RoundsOfRepairs;
      Done.Outcome.Retried.clear();
      submit(Done, Taken.any() ? shortcutsOf(Done) : Taken);
      return;
    }
    // Only a parse without shortcuts may report an error.
    if (Taken.any() && (Made ? !Made->ParseError.empty() && !Made->LacksHeader
                             : Ended.How <= Outcome::Crashed)) {
      // Another run may have pruned a precompiled header from the cache.
      const StringRef Cause = Made ? Made->ParseError : Ended.Text;
      if (!Cause.contains("llvmcache-"))
        Done.Outcome.Retried = Cause.str();
      submit(Done, {});
      return;
    }
    if (Made && Made->MayBeForNvrtc && Done.IsCuda && !Done.ForNvcc) {
      Done.ForNvcc = std::move(Made);
      std::vector<std::string> &Line = Done.Translated.CommandLine;
      Line.insert(std::next(Line.begin()), std::begin(NvrtcFlags),
                  std::end(NvrtcFlags));
      submit(Done, {});
      return;
    }
    if (Done.ForNvcc && (!Made || !getsFurther(*Made, *Done.ForNvcc)))
      Made = Done.ForNvcc;
    if (!Made || !Made->ParseError.empty() || Done.ForNvcc)
      Done.Outcome.Retried.clear();
    if (Made) {
      // Below this size, precompiling the headers does not pay off even over
      // many edits.
      constexpr uint64_t ManyHeaderBytes = 3 << 20;
      if (Done.IsBeingEdited && Made->HeaderBytes > ManyHeaderBytes)
        Store.store(markOf(Done), {});
      Store.store(Done.Outcome.Key, *Made, Done.Outcome.Root);
      accept(Done, std::move(*Made));
      Done.Outcome.Parse = Ended.Parked;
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
  Cache Store, Copies, Shards;
  Workers Pool;
  std::optional<RepairBook> Book;
  std::deque<Job> Jobs;
  std::vector<Job *> Pending;
  size_t Left = 0;
  bool IsRecalling = false;
};

template <class Request>
std::vector<Analysed> runAll(ArrayRef<Request> Requests,
                             const RunOptions &Options) {
  int Signal = 0;
  {
    Runner All(Options);
    Signal = All.run(Requests);
    if (Signal == 0)
      return All.take();
  }
  std::signal(Signal, SIG_DFL);
  std::raise(Signal);
  std::_Exit(128 + Signal);
}

} // namespace

std::vector<Analysed> analyseUnits(ArrayRef<Unit> Units,
                                   const RunOptions &Options) {
  return runAll(Units, Options);
}

std::vector<Analysed> analysePasses(ArrayRef<std::pair<Unit, Pass>> Passes,
                                    const RunOptions &Options) {
  return runAll(Passes, Options);
}

std::vector<Analysed> recallUnits(ArrayRef<Unit> Units,
                                  const RunOptions &Options) {
  Runner All(Options);
  All.recall(Units);
  return All.take();
}

std::vector<Analysed> relinkUnits(ArrayRef<LinkJob> Jobs,
                                  const RunOptions &Options) {
  return runAll(Jobs, Options);
}

std::vector<Analysed> surveyUnits(ArrayRef<SurveyJob> Surveys,
                                  const RunOptions &Options) {
  return runAll(Surveys, Options);
}

} // namespace cudatidy
