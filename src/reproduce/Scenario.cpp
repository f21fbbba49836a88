#include "reproduce/Scenario.h"

#include "cuda/Spaces.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

namespace cudatidy {

using llvm::json::Array;
using llvm::json::Object;

std::string spellKernel(const FunctionDecl &Kernel) {
  PrintingPolicy Policy = Kernel.getASTContext().getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  Policy.AnonymousTagLocations = false;
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Kernel.getNameForDiagnostic(Out, Policy, /*Qualified=*/true);
  return Name;
}

static StringRef faultOf(const Violation &Found) {
  switch (Found.Kind) {
  case Violation::SkippedBarrier:
  case Violation::BarrierAfterReturn:
    return "skipped barrier";
  case Violation::AbsentLane:
    return "absent lane";
  case Violation::CallerNotInMask:
    return "caller not in mask";
  case Violation::AbsentSource:
    return "absent source";
  case Violation::SharedRace:
    return "shared race";
  case Violation::GlobalRace:
    return "global race";
  case Violation::StaleRead:
    return "stale read";
  case Violation::UnwrittenRead:
    return "unwritten read";
  case Violation::Overrun:
  case Violation::DynamicOverrun:
  case Violation::PastCount:
    return "overrun";
  case Violation::Misaligned:
    return "misaligned";
  default:
    return "miscount";
  }
}

namespace {

class Describer {
public:
  Describer(const ShownViolation &Found, const Recording &Run, Program &Unit)
      : Found(Found), Run(Run), Unit(Unit), Setup(Found.Shown.Setup) {}

  Object run() const {
    Array Blocks;
    for (const Triple &Each : Setup.Blocks)
      Blocks.push_back(Array(Each));
    const FunctionDecl &Kernel = *functionOf(Found.Kernel->Function);
    return Object{{"fault", faultOf(Found)},
                  {"kernel", spellKernel(Kernel)},
                  {"grid", Array(Setup.Grid)},
                  {"block", Array(Setup.Block)},
                  {"cluster", Array(Setup.Cluster)},
                  {"shared_bytes", Setup.SharedBytes},
                  {"blocks", std::move(Blocks)},
                  {"polls", llvm::any_of(Found.Shown.Code->Loops,
                                         [](const PlanLoop &Each) {
                                           return Each.Polls;
                                         })},
                  {"arguments", arguments()},
                  {"memory", memory()},
                  {"threads", threads()},
                  {"element", element()},
                  {"steps", steps()}};
  }

private:
  /// Without its folder, since a cached result serves other checkouts too.
  Object placeOf(const Symbol *Site) const {
    const SourceManager &Sources = Unit.context().getSourceManager();
    const SourceLocation Where =
        Sources.getExpansionLoc(Unit.symbols().locate(Site));
    return Object{{"file", llvm::json::fixUTF8(llvm::sys::path::filename(
                               Sources.getFilename(Where)))},
                  {"line", Sources.getExpansionLineNumber(Where)}};
  }

  Object arguments() const {
    Object All;
    for (const auto &[Input, Value] : Run.Inputs)
      if (Value.Buffer)
        All[inputName(*Input)] =
            Object{{"buffer", Run.Buffers[*Value.Buffer].Name},
                   {"offset", Value.Bits}};
      else if (Value.Type.Kind == NumberType::Real)
        All[inputName(*Input)] =
            std::isfinite(Value.Type.toReal(Value.Bits))
                ? llvm::json::Value(Value.Type.toReal(Value.Bits))
                : std::to_string(Value.Type.toReal(Value.Bits));
      else
        All[inputName(*Input)] = Value.Type.extend(Value.Bits);
    return All;
  }

  Array memory() const {
    constexpr size_t MaxLoads = 64;
    Array All;
    for (const auto [Index, Each] : llvm::enumerate(Run.Buffers)) {
      Array Cells;
      for (const Recording::Load &Cell :
           ArrayRef(Run.Loads).take_front(MaxLoads))
        if (Cell.Buffer == Index)
          Cells.push_back(
              Object{{"offset", Cell.Offset},
                     {"bytes", Each.Cells.at(Cell.Offset).Type.Bytes},
                     {"value", Run.valueOf(Cell)}});
      All.push_back(Object{
          {"buffer", Each.Name},
          {"bytes", Each.Bytes < 0 ? std::nullopt : std::optional(Each.Bytes)},
          {"values", std::move(Cells)}});
    }
    return All;
  }

  static StringRef verbOf(const Event &E) {
    return E.Kind == Event::Atomic                   ? "updates"
           : !E.isAccess() && E.Kind != Event::Local ? "waits"
           : E.Kind != Event::Read && E.Stored       ? "writes"
                                                     : "reads";
  }

  Object threadOf(const Party &Who) const {
    return Object{{"block", Array(Setup.Blocks[Who.Block])},
                  {"thread", Array(Found.Shown.threadOf(Who))}};
  }

  /// With the lines of its event, and of the calls that lead there.
  Object actorOf(const Party &Who) const {
    Object Actor = threadOf(Who);
    Array Lines;
    Lines.push_back(placeOf(Who.At->Behind ? Who.At->Behind : Who.At->Site));
    for (const Frame *In = Who.At->In; In->Caller; In = In->Caller)
      Lines.push_back(placeOf(In->Call));
    Actor["does"] = verbOf(*Who.At);
    Actor["lines"] = std::move(Lines);
    return Actor;
  }

  bool hasAbsentThread() const {
    return Found.Kind <= Violation::AbsentSource &&
           Found.Kind != Violation::CallerNotInMask;
  }

  Array threads() const {
    Array All;
    All.push_back(actorOf(Found.First));
    if (hasAbsentThread()) {
      Object Absent = threadOf(Found.Second);
      Absent["does"] = "is absent";
      Absent["lines"] = Array();
      All.push_back(std::move(Absent));
    } else if (Found.Second.At) {
      All.push_back(actorOf(Found.Second));
    }
    return All;
  }

  llvm::json::Value element() const {
    if (!Run.Touched)
      return nullptr;
    const Symbol *Variable = variableAt(Found.First.At->Value);
    return Object{{"buffer", Run.Touched->Buffer
                                 ? Run.Buffers[*Run.Touched->Buffer].Name
                             : Variable ? Variable->name()
                                        : ""},
                  {"space", Run.Touched->Buffer                    ? "global"
                            : Found.First.At->Kind == Event::Local ? "local"
                                                                   : "shared"},
                  {"offset", Run.Touched->Offset},
                  {"bytes", Found.First.At->Bytes}};
  }

  /// What happens in order. A barrier has no thread, as both pass it.
  Array steps() const {
    Array All;
    const auto Add = [&](const Symbol *Site, StringRef Does,
                         std::optional<int> Thread) {
      Object Step = placeOf(Site);
      Step["does"] = Does;
      Step["thread"] = Thread;
      All.push_back(std::move(Step));
    };
    const auto AddBarrier = [&](const auto &Events) {
      const auto Next = llvm::find_if(Events, [](const Event &E) {
        return E.Operation.waitsForBlock() && !E.Path;
      });
      if (Next != Events.end() && Found.First.Block == Found.Second.Block)
        Add(Next->Site, "barrier", std::nullopt);
    };
    const ArrayRef<Event> Events = Found.Kernel->Events;
    const Event *First = Found.First.At,
                *Second = Found.Second.At && !hasAbsentThread()
                              ? Found.Second.At
                              : First;
    AddBarrier(
        llvm::reverse(ArrayRef(Events.begin(), std::min(First, Second))));
    if (hasAbsentThread() && Found.Cause)
      Add(Found.Cause->Site,
          Found.Cause->Kind == Guard::Exit ? "returns" : "skips it", 1);
    Add(First->Site, verbOf(*First), 0);
    if (Found.Second.At && !hasAbsentThread())
      Add(Second->Site, verbOf(*Second), 1);
    AddBarrier(ArrayRef(std::max(First, Second) + 1, Events.end()));
    return All;
  }

  const ShownViolation &Found;
  const Recording &Run;
  Program &Unit;
  const LaunchSetup &Setup;
};

} // namespace

std::string describeScenario(const ShownViolation &Found, const Recording &Run,
                             Program &Unit) {
  std::string Text;
  llvm::raw_string_ostream(Text)
      << llvm::json::Value(Describer(Found, Run, Unit).run());
  return Text;
}

} // namespace cudatidy
