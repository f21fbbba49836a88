#include "search/Recall.h"

#include "ir/VerdictStore.h"
#include "ir/Verify.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

namespace cudatidy {
namespace {

/// Serialises and deserialises an exploration. Each type lists its fields once
/// for both directions. Events, terms and symbols are stored as their numbers
/// in a Fingerprint.
class Archive {
public:
  struct Objects {
    const Trace &Of;
    const Fingerprint &Known;
    Terms &Pool;
  };

  explicit Archive(const Objects &With,
                   std::optional<StringRef> Stored = std::nullopt)
      : Of(With.Of), Known(With.Known), Pool(With.Pool),
        Reads(Stored.has_value()),
        Data(Stored.value_or(""), /*IsLittleEndian=*/true, /*AddressSize=*/8) {}

  /// Returns false if an object has no number.
  template <class... T> bool all(T &...Values) {
    (transfer(Values), ...);
    return !llvm::errorToBool(At.takeError()) && IsWhole;
  }

  std::string Bytes;

private:
  int64_t number(int64_t Value) {
    if (Reads)
      return Data.getSLEB128(At);
    llvm::raw_string_ostream OS(Bytes);
    llvm::encodeSLEB128(Value, OS);
    return Value;
  }

  template <class T>
  std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>
  transfer(T &Value) {
    Value = static_cast<T>(number(static_cast<int64_t>(Value)));
  }
  void transfer(std::string &Text) {
    const int64_t Size = number(static_cast<int64_t>(Text.size()));
    if (Reads)
      Text = Data.getBytes(At, Size).str();
    else
      Bytes += Text;
  }
  template <class T> void transfer(const T *&Object) {
    const std::optional<unsigned> Own = Reads ? 0 : Known.numberOf(Object);
    IsWhole &= Own.has_value();
    const void *Found = Known.objectAt(number(Own.value_or(0)));
    Object = Reads ? static_cast<const T *>(Found) : Object;
  }
  /// Terms that the search has made, such as sums and comparisons, have no
  /// number, and are stored by structure.
  void transfer(const Term *&T) {
    const auto IsMadeOfParts = [&] {
      return T->Kind < Op::Carried &&
             (!hasSerial(T->Kind) || T->number() == 0) &&
             !llvm::is_contained(
                 {Op::Unknown, Op::Varying, Op::Variable, Op::Temporary},
                 T->Kind);
    };
    if (!number(!Reads && !Known.numberOf(T) && IsMadeOfParts()))
      return transfer<Term>(T);
    Term Parts = Reads ? Term() : *T;
    const Symbol *Named = Parts.symbol();
    int64_t Number = Parts.number();
    all(Parts.Kind, Parts.A, Parts.B, Parts.C, Named, Number);
    if (Reads)
      T = Pool.restore(Parts.Kind, Parts.A, Parts.B, Parts.C, Named, Number);
  }
  template <class T> void transfer(std::optional<T> &Value) {
    if (number(Value.has_value()))
      transfer(Value ? *Value : *(Value = T{}));
    else
      Value.reset();
  }
  template <class T, size_t Size> void transfer(std::array<T, Size> &Items) {
    for (T &Each : Items)
      transfer(Each);
  }
  template <class T> void transfer(std::vector<T> &Items) {
    const size_t Size = number(static_cast<int64_t>(Items.size()));
    if (Reads)
      Items = std::vector<T>(Size);
    for (T &Each : Items)
      transfer(Each);
  }
  template <class T> void transfer(std::set<T> &Set) {
    std::vector<T> Items(Set.begin(), Set.end());
    transfer(Items);
    Set = {Items.begin(), Items.end()};
  }
  template <class... T> void transfer(std::tuple<T...> &Parts) {
    std::apply([this](auto &...Each) { this->all(Each...); }, Parts);
  }
  template <class K, class V> void transfer(std::pair<K, V> &Parts) {
    all(Parts.first, Parts.second);
  }
  template <class K, class V> void transfer(std::map<K, V> &Map) {
    std::vector<std::pair<K, V>> Items(Map.begin(), Map.end());
    transfer(Items);
    Map = {Items.begin(), Items.end()};
  }

  void transfer(Party &P) { all(P.At, P.Block, P.Thread, P.Writes); }
  void transfer(Violation &V) {
    all(V.Kind, V.First, V.Second, V.Taint, V.AddressTaint, V.Cause, V.Use,
        V.Missing, V.Object, V.Offset, V.Size, V.Interval, V.SpansIterations,
        V.IsSilent, V.IsUntouched, V.Waiting);
  }
  void transfer(InputValue &V) { all(V.Kind, V.Value, V.Buffer); }
  void transfer(HostBuffer &B) { all(B.Bytes, B.Allocation); }
  void transfer(InputCell &C) { all(C.At, C.Value); }
  void transfer(LaunchSetup &L) {
    all(L.Grid, L.Block, L.Cluster, L.IsClusterGuessed, L.Blocks, L.SharedBytes,
        L.Inputs, L.Buffers, L.Limits, L.Data, L.Seed, L.IsReversed, L.Cells,
        L.OthersHaveRun, L.Forced, L.Iterations, L.Steps);
  }
  void transfer(ItemBound &B) {
    all(B.At, B.Number, B.Limit, B.Count, B.PerBlock, B.Sibling, B.IsOfGrid);
  }
  /// A plan is stored as its constructor's arguments, once for all its users.
  void transfer(std::shared_ptr<const Plan> &Code) {
    const size_t Index = number(llvm::find(Plans, Code) - Plans.begin());
    if (Index == Plans.size()) {
      auto Made = Reads ? decltype(argumentsOf(*Code))() : argumentsOf(*Code);
      transfer(Made);
      const auto &[Watched, HasAllValues, Items] = Made;
      Plans.push_back(
          Reads ? std::make_shared<Plan>(Of, Watched, HasAllValues, Items)
                : Code);
    }
    Code = Plans[Index];
  }
  static std::tuple<std::vector<Watch>, bool, std::vector<ItemBound>>
  argumentsOf(const Plan &Code) {
    return {Code.Watched, Code.HasAllValues, Code.Items};
  }
  void transfer(ShownItem &I) {
    all(static_cast<ItemBound &>(I), I.Items, I.Name);
  }
  void transfer(ShownViolation &V) {
    Witness &Run = V.Shown;
    all(static_cast<Violation &>(V), V.Kernel, V.Condition, V.Assertion,
        V.Believed, Run.Started, Run.Description, Run.Setup, Run.Code,
        Run.WholeSetup, Run.WholeCode);
  }
  void transfer(OutgrownArray &A) {
    all(A.Size, A.Name, A.Greatest, A.Access, A.Array, A.Started);
  }
  void transfer(Obstacle &O) { all(O.Kind, O.At, O.Other); }
  void transfer(KernelAnswer &A) {
    all(A.Is, A.Doubts, A.Conditions, A.Premises, A.Unproved,
        A.IsProvedOtherwise);
  }
  void transfer(Exploration &E) {
    all(E.Found, E.Answers, E.Needs, E.Outgrown, E.Launches, E.IsRuledOut);
  }
  void transfer(NumberType &T) { all(T.Kind, T.Bytes); }
  void transfer(Recording::Value &V) { all(V.Type, V.Bits, V.Buffer); }
  void transfer(Recording::Memory &M) {
    all(M.Name, M.Variable, M.Bytes, M.Low, M.High, M.Type, M.Cells);
  }
  void transfer(Recording::Load &L) { all(L.Buffer, L.Offset); }
  void transfer(Recording::Element &E) { all(E.Buffer, E.Offset); }
  void transfer(Recording &R) { all(R.Inputs, R.Buffers, R.Loads, R.Touched); }
  void transfer(WrittenKernel &K) { all(K.Contracts, K.Steps, K.HasRunOut); }
  void transfer(ProofProgress &P) { all(P.Steps, P.Unproved); }

  const Trace &Of;
  const Fingerprint &Known;
  Terms &Pool;
  const bool Reads;
  llvm::DataExtractor Data;
  llvm::DataExtractor::Cursor At{0};
  bool IsWhole = true;
  std::vector<std::shared_ptr<const Plan>> Plans;
};

/// Loads results from the VerdictStore, or computes and stores them. Transfer
/// serialises them. Make computes them, and returns whether they are worth
/// storing.
void recall(const std::string &Key, const Archive::Objects &With,
            llvm::function_ref<bool(Archive &)> Transfer,
            llvm::function_ref<bool()> Make) {
  VerdictStore &Store = *VerdictStore::Current;
  const std::optional<std::string> Stored = Store.load(Key);
  if (!Stored || verifiesItself()) {
    const bool IsWorthIt = Make();
    Archive Writer(With);
    if (Transfer(Writer) && IsWorthIt && !Stored)
      Store.store(Key, Writer.Bytes);
    if (Stored && *Stored != Writer.Bytes)
      llvm::report_fatal_error("the stored verdicts on '" +
                               Twine(With.Of.Function->name()) + "' are wrong");
  }
  if (Stored) {
    Archive Reader(With, *Stored);
    Transfer(Reader);
  }
}

void addContext(const LaunchContext &Context, Fingerprint &Into) {
  const auto AddAll = [&](ArrayRef<const Term *> All) {
    Into.addNumbers(All.size());
    for (const Term *Each : All)
      Into.add(Each);
  };
  Into.identify(Context.Started);
  AddAll(Context.Grid);
  AddAll(Context.Block);
  AddAll(Context.Arguments);
  AddAll(Context.Conditions);
  Into.add(Context.SharedBytes);
  for (const RoundedCount &Each : Context.Counts)
    AddAll({Each.Items, Each.PerBlock, Each.Repeats});
  for (const auto &Pairs : {Context.Constants, Context.Extents}) {
    Into.addNumbers(Pairs.size());
    for (const auto &[Address, Value] : Pairs)
      AddAll({Address, Value});
  }
  for (const ArrayRef<unsigned> Numbers :
       {ArrayRef<unsigned>(Context.Cluster),
        ArrayRef<unsigned>(Context.Asserted),
        ArrayRef<unsigned>(Context.Sampled),
        ArrayRef<unsigned>(Context.SampledTests)}) {
    Into.addNumbers(Numbers.size());
    for (const unsigned Each : Numbers)
      Into.addNumbers(Each);
  }
  Into.addNumbers(Context.HasSampledSizes);
}

} // namespace

Recall::Recall(const Trace &Of, ArrayRef<LaunchContext> Contexts,
               WrittenKernel &Written, Terms &Pool)
    : Of(Of), Written(Written), Pool(Pool) {
  // Number the lines here, so that a cache hit and a run number them alike.
  for (const Event &E : Of.Events)
    Inputs.addNumbers(E.isExecutable() ? Written.lineOf(E) : 0);
  if (!VerdictStore::Current)
    return;
  Inputs.add(Of);
  for (const LaunchContext &Context : Contexts)
    addContext(Context, Inputs);
}

void Recall::stage(unsigned Effort, Exploration &Runs,
                   llvm::function_ref<void()> Make) {
  if (!VerdictStore::Current)
    return Make();
  // Only the second stage, the proofs, reads and changes Written.Proofs.
  const bool IsOfProofs = std::exchange(HasExplored, true);
  const auto Progress = [&](Archive &With) {
    return IsOfProofs ? With.all(Written.Proofs) : With.all(Written);
  };
  Archive Before({Of, Inputs, Pool});
  Progress(Before);
  Inputs.addText(Before.Bytes);
  Inputs.addNumbers(Effort);
  const std::string Key = Inputs.digest();
  recall(
      Key, {Of, Inputs, Pool},
      [&](Archive &With) { return Progress(With) && With.all(Runs); },
      [&] {
        // Below this many steps, recomputing is faster than writing and reading
        // a file.
        constexpr int64_t WorthStoring = 4000;
        const int64_t Steps = Written.Steps + Written.Proofs.Steps;
        Make();
        return Written.Steps + Written.Proofs.Steps - Steps > WorthStoring;
      });
  for (const auto [Index, Each] : llvm::enumerate(Runs.Found))
    std::tie(Each.Key, Each.Numbers) =
        std::pair(Key + "." + std::to_string(Index), Numbers);
}

Recording recallRecording(const ShownViolation &Found, Terms &Pool) {
  if (!Found.Numbers)
    return record(Found);
  Recording Run;
  recall(
      Found.Key, {*Found.Kernel, *Found.Numbers, Pool},
      [&](Archive &With) { return With.all(Run); },
      [&] { return Run = record(Found), true; });
  return Run;
}

} // namespace cudatidy
