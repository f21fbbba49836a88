#include "link/Writer.h"

#include "link/Effects.h"
#include "values/Origin.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

namespace cudatidy {
namespace {

/// Each `add` writes the record of an object, after those that it names, unless
/// that has been done. It returns the record's position.
class Writer {
public:
  Writer(Summary &Into,
         llvm::function_ref<SymbolDetails(const Symbol &)> Describe)
      : Into(Into), OS(Into.Code), Describe(Describe) {}

  void add(const FunctionCode &Code) {
    Numbers All = {add(Code.Function)};
    addList(All, Code.Calls, [&](const CallSite *Call) { append(All, *Call); });
    addEach(All, Code.Promises);
    addList(All, Code.Waits, [&](const Wait &Each) {
      append(All, Each.Operation);
      All.append({add(Each.Site), add(Each.Condition), add(Each.Mask)});
    });
    addList(All, Code.Effects, [&](const HostEffect &Each) {
      const HostCall &Does = Each.Does;
      All.append({Does.Kind, static_cast<int64_t>(Does.Memory), Does.IsAsync,
                  Does.IsPartial, add(Each.Site), add(Each.Condition)});
      for (const auto Part : EffectTerms)
        All.push_back(add(Does.*Part));
    });
    addList(All, Code.Origins, [&](const auto &Each) {
      All.append({add(Each.first), static_cast<int64_t>(Each.second)});
    });
    addEach(All, Code.Sizes);
    finishLoops();
    write(Record::Function, All);
  }

  void endFunctions() { write(Record::EndOfFunctions, {}); }

  void addCallee(const Trace &Body) {
    std::vector<const Event *> Kept;
    for (const Event &E : Body.Events)
      if (isReplayed(E))
        Kept.push_back(&E);
    Numbers All = {add(Body.Function), add(Body.Result)};
    addList(All, Kept, [&](const Event *E) {
      All.append({E->Kind, add(E->Site), add(E->Path),
                  E->Repeats ? add(E->Repeats) : 0, E->Type.code(), E->Bytes,
                  E->Width, E->Alignment, E->Does});
      append(All, E->Operation);
      for (const auto Part : EventTerms)
        All.push_back(add(E->*Part));
      for (const auto Flag : EventFlags)
        All.push_back(E->*Flag);
    });
    finishLoops();
    write(Record::Callee, All);
  }

  void addBody(const Trace &Body) {
    std::vector<const Event *> Kept;
    for (const Event &E : Body.Events)
      if (E.Kind == Event::LoopBegin || E.Kind == Event::LoopEnd ||
          (E.Kind <= Event::OpaqueWrite &&
           baseOf(E.Value)->mentions(Term::Inputs)))
        Kept.push_back(&E);
    Numbers All = {add(Body.Function)};
    addList(All, Kept, [&](const Event *E) {
      All.append(
          {E->Kind, add(E->Path),
           E->Kind <= Event::OpaqueWrite ? add(E->Value) : add(E->Repeats),
           E->Bytes});
    });
    finishLoops();
    write(Record::Body, All);
  }

private:
  using Numbers = SmallVector<int64_t, 16>;

  void write(Record Kind, ArrayRef<int64_t> All) {
    OS << static_cast<char>(Kind);
    for (const int64_t Each : All)
      llvm::encodeSLEB128(Each, OS);
  }

  int64_t define(const void *Object, Record Kind, ArrayRef<int64_t> All) {
    write(Kind, All);
    const Record Counted = Kind == Record::Carry ? Record::Term : Kind;
    return Positions[Object] = ++Counts[static_cast<size_t>(Counted)];
  }

  template <class List, class Function>
  static void addList(Numbers &All, const List &Items, const Function &Add) {
    All.push_back(static_cast<int64_t>(Items.size()));
    llvm::for_each(Items, Add);
  }

  template <class List> void addEach(Numbers &All, const List &Items) {
    addList(All, Items, [&](const auto *Each) { All.push_back(add(Each)); });
  }

  template <class List> void addPairs(Numbers &All, const List &Items) {
    addList(All, Items, [&](const auto &Each) {
      All.append({add(Each.first), add(Each.second)});
    });
  }

  int64_t fileOf(StringRef Name) {
    if (Name.empty())
      return 0;
    const auto [Entry, IsNew] = Files.try_emplace(Name, Into.Files.size() + 1);
    if (IsNew)
      Into.Files.push_back(Name.str());
    return Entry->second;
  }

  int64_t add(const Symbol *S) {
    if (const int64_t Known = Positions.lookup(S); Known || !S)
      return Known;
    const SymbolDetails More = Describe(*S);
    const std::string Name = S->name();
    const int64_t Position = define(
        S, Record::Symbol,
        {S->Holds, S->Type.Bits, S->Type.Signed, static_cast<int64_t>(S->Space),
         S->IsExtern, S->IsInUnion, S->Position, More.Traits,
         S->is(Symbol::Field) ? S->offset() : 0, S->size(),
         S->numberType().code(), static_cast<int64_t>(More.SharedName),
         fileOf(More.File), More.Offset, static_cast<int64_t>(Name.size())});
    OS << Name;
    return Position;
  }

  int64_t add(const Term *T) {
    if (const int64_t Known = Positions.lookup(T); Known || !T)
      return Known;
    if (T->is(Op::Carried)) {
      OpenCarries.push_back(T);
      return define(T, Record::Carry,
                    {add(T->carry().In), add(T->carry().Initial)});
    }
    int64_t Number = T->number();
    if (hasSerial(T->Kind) && Number != 0)
      Number = Serials.try_emplace(Number, Serials.size() + 1).first->second;
    return define(
        T, Record::Term,
        {static_cast<int64_t>(T->Kind), add(T->A), add(T->B), add(T->C),
         T->is(Op::AfterLoop) ? add(&T->loop()) : add(T->symbol()), Number});
  }

  int64_t add(const Loop *L) {
    if (const int64_t Known = Positions.lookup(L))
      return Known;
    OpenLoops.push_back(L);
    return define(L, Record::Loop, {L->Depth, L->TestsFirst});
  }

  int64_t add(const Guard *Path) {
    SmallVector<const Guard *, 16> New;
    for (const Guard *G = Path; G && !Positions.contains(G); G = G->Outer)
      New.push_back(G);
    for (const Guard *G : llvm::reverse(New))
      define(G, Record::Guard,
             {G->Kind, add(G->Condition), Positions.lookup(G->Outer),
              G->Repeats ? add(G->Repeats) : 0});
    return Positions.lookup(Path);
  }

  int64_t add(const Promise *Made) {
    if (const int64_t Known = Positions.lookup(Made); Known || !Made)
      return Known;
    Numbers All = {add(Made->Maker), add(Made->Condition), add(Made->Site),
                   add(Made->Inner),
                   static_cast<int64_t>(Made->Channels.size())};
    for (const auto [Through, Pointer] :
         llvm::zip(Made->Channels, Made->Pointers))
      All.append({add(Through.Declaration), add(Through.Own), add(Pointer)});
    addPairs(All, Made->Sizes);
    return define(Made, Record::Promise, All);
  }

  static void append(Numbers &All, const Collective &Does) {
    All.append({Does.Kind, Does.Threads, Does.Tally});
    for (const auto Flag : CollectiveFlags)
      All.push_back(Does.*Flag);
  }

  void append(Numbers &All, const CallSite &Call) {
    All.append({add(Call.Site), add(Call.Path), add(Call.Object)});
    addEach(All, Call.Arguments);
    addPairs(All, Call.Memory);
    All.push_back(Call.Start != nullptr);
    if (!Call.Start)
      return;
    const Launch &Start = *Call.Start;
    All.append({static_cast<int64_t>(Start.Kind), Start.HasAttributes,
                add(Start.SharedBytes)});
    for (unsigned Axis = 0; Axis < 3; ++Axis)
      All.append({add(Start.Grid[Axis]), add(Start.Block[Axis])});
  }

  void finishLoops() {
    while (!OpenCarries.empty() || !OpenLoops.empty()) {
      if (!OpenCarries.empty()) {
        const Term *T = OpenCarries.pop_back_val();
        write(Record::CarryNext, {add(T), add(T->carry().Next)});
        continue;
      }
      const Loop *L = OpenLoops.pop_back_val();
      Numbers All = {add(L), add(L->Test)};
      addEach(All, L->Stays);
      write(Record::LoopTests, All);
    }
  }

  Summary &Into;
  llvm::raw_string_ostream OS;
  llvm::function_ref<SymbolDetails(const Symbol &)> Describe;
  llvm::DenseMap<const void *, int64_t> Positions;
  std::array<int64_t, static_cast<size_t>(Record::Function)> Counts = {};
  llvm::DenseMap<int64_t, int64_t> Serials;
  llvm::StringMap<int64_t> Files;
  SmallVector<const Term *> OpenCarries;
  SmallVector<const Loop *> OpenLoops;
};

} // namespace

void writeCode(Summary &Into, ArrayRef<FunctionCode> Functions,
               ArrayRef<const Trace *> Bodies,
               llvm::function_ref<SymbolDetails(const Symbol &)> Describe) {
  Writer Out(Into, Describe);
  for (const FunctionCode &Each : Functions)
    Out.add(Each);
  Out.endFunctions();
  for (const Trace *Each : Bodies)
    Each->IsCalled ? Out.addCallee(*Each) : Out.addBody(*Each);
}

} // namespace cudatidy
