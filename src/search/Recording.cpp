#include "search/Recording.h"

#include "exec/Memory.h"
#include "values/Origin.h"

namespace cudatidy {

std::string Recording::nameOf(const Load &Cell) const {
  const Memory &In = Buffers[Cell.Buffer];
  const int64_t Bytes = In.Cells.at(Cell.Offset).Type.Bytes;
  return In.Name + "[" + std::to_string(Cell.Offset / Bytes) + "]";
}

int64_t Recording::valueOf(const Load &Cell) const {
  const Value &Held = Buffers[Cell.Buffer].Cells.at(Cell.Offset);
  return Held.Type.extend(Held.Bits);
}

static int64_t objectOf(int64_t Address) {
  return (Address - DeviceMemory::offsetOf(Address)) >> ObjectShift;
}

static bool isTested(const Term *Pointer, const Plan &Code) {
  return llvm::any_of(Code.Registers, [&](const PlanRegister &Each) {
    return Each.Of && Each.Of->is(Op::Eq) && Each.Of->A == Pointer;
  });
}

namespace {

class Recorder {
public:
  explicit Recorder(const ShownViolation &Found)
      : Found(Found), Shown(Found.Shown) {}

  Recording run() {
    // Give each pointer a buffer. One stays null only if the witness's own plan
    // tests it for null.
    LaunchSetup Whole = Shown.WholeSetup;
    for (auto [Each, Given] : llvm::zip(Shown.WholeCode->Inputs, Whole.Inputs))
      if (Shown.WholeCode->Registers[Each].Type.Kind == NumberType::Pointer &&
          Given.Kind != InputValue::Pointer) {
        Given = {InputValue::Pointer, 0,
                 static_cast<unsigned>(Whole.Buffers.size())};
        Whole.Buffers.emplace_back();
      }
    // Make the integers that the finding does not depend on small. A number of
    // bits, for one, must be small for the kernel to compute anything.
    constexpr int64_t Large = 1 << 16, Small = 8;
    for (auto [Each, Given] : llvm::zip(Shown.WholeCode->Inputs, Whole.Inputs))
      if (Shown.WholeCode->Registers[Each].Type.isInteger() &&
          (Given.Kind == InputValue::Data
               ? Shown.WholeCode->Registers[Each].Type.Bytes >= 4
               : Given.Value > Large))
        Given = {InputValue::Number, Small};
    takeInputs(*Shown.WholeCode, Whole);
    Whole.Blocks = Shown.Setup.Blocks;
    Whole.Iterations = std::min(Shown.Setup.Iterations, 4U);
    Whole.Steps = Shown.Setup.Steps;
    Whole.OnAccess = [&](const WarpAccess &Now) { measure(Now); };
    runMachine(*Shown.WholeCode, Whole);

    Objects.clear();
    takeInputs(*Shown.Code, Shown.Setup);
    LaunchSetup Own = Shown.Setup;
    Own.OnCell = [&](const DrawnCell &Cell) { takeCell(Cell); };
    Own.OnAccess = [&](const WarpAccess &Now) {
      measure(Now);
      follow(Now);
    };
    runMachine(*Shown.Code, Own);
    findElement();
    findLoads();
    return std::move(Out);
  }

private:
  /// Records a run's inputs. Two plans number their buffers differently, so
  /// those are matched by their inputs' terms.
  void takeInputs(const Plan &Code, const LaunchSetup &Setup) {
    DeviceMemory Data(Setup, Code);
    for (const auto [Each, Given] : llvm::zip(Code.Inputs, Setup.Inputs)) {
      const PlanRegister &Input = Code.Registers[Each];
      if (Input.Type.Kind == NumberType::Other ||
          (Input.Type.Kind == NumberType::Pointer &&
           Given.Kind != InputValue::Pointer && !isTested(Input.Of, Code)))
        continue;
      auto Known = llvm::find_if(
          Out.Inputs, [&](const auto &Old) { return Old.first == Input.Of; });
      Recording::Value New{Input.Type,
                           Given.Kind == InputValue::Data
                               ? Data.draw(Input.Type, Input.A, 0, true)
                               : Given.Value};
      if (Given.Kind == InputValue::Pointer) {
        if (Known != Out.Inputs.end() && Known->second.Buffer)
          Objects.try_emplace(Given.Buffer + 1, *Known->second.Buffer);
        New.Buffer = bufferFor(Given.Buffer + 1, inputName(*Input.Of));
        Out.Buffers[*New.Buffer].Bytes = Setup.Buffers[Given.Buffer].Bytes;
      }
      if (Known == Out.Inputs.end())
        Out.Inputs.emplace_back(Input.Of, New);
      else
        Known->second = New;
    }
  }

  unsigned bufferFor(int64_t Object, const std::string &Name,
                     const Symbol *Variable = nullptr) {
    for (const auto [Index, Old] : llvm::enumerate(Out.Buffers))
      if (Variable && Old.Variable == Variable)
        Objects.try_emplace(Object, Index);
    const auto [Known, IsNew] = Objects.try_emplace(Object, Out.Buffers.size());
    if (IsNew)
      Out.Buffers.push_back({Name, Variable});
    return Known->second;
  }

  std::optional<unsigned> bufferAt(int64_t Address) const {
    const auto Known = Objects.find(objectOf(Address));
    return Known == Objects.end() ? std::nullopt : std::optional(Known->second);
  }

  void takeCell(const DrawnCell &Cell) {
    if (Cell.Object && !Cell.Object->is(Symbol::Statement))
      bufferFor(objectOf(Cell.Address), Cell.Object->name(), Cell.Object);
    const std::optional<unsigned> In = bufferAt(Cell.Address);
    if (!In)
      return;
    const auto Bits = static_cast<int64_t>(Cell.Bits);
    const int64_t Offset = DeviceMemory::offsetOf(Cell.Address);
    Recording::Value New{{Cell.Type.Kind, static_cast<uint8_t>(Cell.Bytes)},
                         Bits};
    if (Cell.Type.Kind == NumberType::Pointer && Bits != 0)
      New = {Cell.Type, 0,
             bufferFor(objectOf(Bits), Out.Buffers[*In].Name + "[" +
                                           std::to_string(Offset / 8) + "]")};
    Out.Buffers[*In].Cells[Offset] = New;
  }

  void measure(const WarpAccess &Now) {
    const Symbol *Variable = variableAt(Now.Of.Value);
    forEachLane(Now.Lanes, [&](unsigned Lane) {
      const int64_t Address = Now.Addresses[Lane];
      if (Variable && Variable->Space == MemorySpace::Device)
        bufferFor(objectOf(Address), Variable->name(), Variable);
      const std::optional<unsigned> In = bufferAt(Address);
      if (!In)
        return;
      Recording::Memory &Own = Out.Buffers[*In];
      const int64_t Offset = DeviceMemory::offsetOf(Address);
      Own.Low = std::min(Own.Low, Offset);
      Own.High = std::max(Own.High, Offset + Now.Of.Bytes);
      if (Own.Type.Bytes == 0 && Now.Of.Kind == Event::Read)
        Own.Type = Now.Of.Type;
    });
  }

  /// Records the addresses that the violation's two threads access.
  void follow(const WarpAccess &Now) {
    for (const bool IsSecond : {false, true}) {
      const Party &Who = IsSecond ? Found.Second : Found.First;
      const unsigned Lane = Who.Thread % LaneCount;
      if (Who.Block != Now.Block || Who.Thread / LaneCount != Now.Warp ||
          !(Now.Lanes >> Lane & 1) || (IsSecond && !Who.At && !Found.Cause))
        continue;
      if (&Now.Of == Who.At)
        Touched[IsSecond].insert(Now.Addresses[Lane]);
      if (Now.Of.Kind == Event::Read && Now.Of.Result)
        Read.emplace_back(&Now.Of, Now.Addresses[Lane]);
    }
  }

  void findElement() {
    const auto Take = [&](int64_t Address) {
      Out.Touched = {bufferAt(Address), DeviceMemory::offsetOf(Address)};
    };
    if (Found.Kind == Violation::PastCount && !Touched[0].empty())
      return Take(*Touched[0].rbegin());
    if (!Found.First.At->isAccess() && Found.First.At->Kind != Event::Local)
      return;
    for (const int64_t Address : Touched[0])
      if (Found.Second.At ? Touched[1].count(Address)
          : Found.Kind == Violation::Overrun ||
                  Found.Kind == Violation::DynamicOverrun
              ? DeviceMemory::offsetOf(Address) == Found.Offset
              : Touched[0].size() == 1)
        return Take(Address);
  }

  /// Finds the loads that the violation's addresses or guards depend on.
  void findLoads() {
    llvm::DenseSet<const Term *> Used;
    const auto Add = [&](const Term *Root) {
      forEachTerm(Root, [&](const Term *T) { return Used.insert(T).second; });
    };
    for (const Event *E : {Found.First.At, Found.Second.At}) {
      Add(E ? E->Value : nullptr);
      for (const Guard *G = E ? E->Path : nullptr; G; G = G->Outer)
        Add(G->Condition);
    }
    std::set<std::pair<unsigned, int64_t>> Seen;
    for (const auto &[E, Address] : Read) {
      const std::optional<unsigned> In = bufferAt(Address);
      const int64_t Offset = DeviceMemory::offsetOf(Address);
      if (In && Used.contains(E->Result) && E->Type.isInteger() &&
          Out.Buffers[*In].Cells.count(Offset) &&
          Seen.emplace(*In, Offset).second)
        Out.Loads.push_back({*In, Offset});
    }
  }

  const ShownViolation &Found;
  const Witness &Shown;
  Recording Out;
  /// The buffer for each object of the current run.
  std::map<int64_t, unsigned> Objects;
  /// The addresses of each of the two threads, at its own event.
  std::array<std::set<int64_t>, 2> Touched;
  std::vector<std::pair<const Event *, int64_t>> Read;
};

} // namespace

Recording record(const ShownViolation &Found) { return Recorder(Found).run(); }

} // namespace cudatidy
