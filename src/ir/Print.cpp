#include "ir/Print.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace cudatidy {

static StringRef nameOf(Op Kind) {
  static constexpr std::array Names = {
      "const",       "special",  "input",    "undefined", "unknown",
      "varying",     "apply",    "below",    "opaque",    "ones",
      "combined",    "shuffled", "variable", "temporary", "function",
      "allocation",  "storage",  "field",    "element",   "offset",
      "punned",      "load",     "key",      "measure",   "with",
      "overwritten", "part",     "+",        "-",         "*",
      "<<",          "&",        "|",        "^",         "/",
      "%",           ">>",       "min",      "max",       "<",
      "==",          "!",        "&&",       "||",        "select",
      "cast",        "carried",  "after"};
  static_assert(Names.size() == static_cast<size_t>(Op::AfterLoop) + 1);
  return Names[static_cast<size_t>(Kind)];
}

static std::string toString(const Term *T, unsigned Depth) {
  constexpr unsigned MaxDepth = 9;
  if (Depth > MaxDepth)
    return "...";
  const auto Of = [&](const Term *Operand) {
    return toString(Operand, Depth + 1);
  };
  switch (T->Kind) {
  case Op::Const:
    return std::to_string(T->value());
  case Op::Special:
    return registerName(T->reg()).str();
  case Op::Input:
    return T->symbol() ? T->symbol()->name() : "this";
  case Op::Variable:
    return "&" + T->symbol()->name();
  case Op::Function:
  case Op::Key:
    return T->symbol()->name();
  case Op::Measure:
    return std::array{"size",        "stride", "dim",          "numel",
                      "other_sizes", "sizes",  "element_size", "owner"}
               [static_cast<int>(T->measure())] +
           ("(" +
            (T->measure() <= Measure::Stride ? std::to_string(T->axis()) : "") +
            ")");
  case Op::Field:
    return Of(T->A) + "." + T->symbol()->name();
  case Op::Element:
  case Op::Offset:
    return Of(T->A) + "[" + Of(T->B) + "]";
  case Op::Not:
    return "!" + Of(T->A);
  case Op::Cast:
    return (T->type().Signed ? "int" : "uint") +
           std::to_string(T->type().Bits) + "(" + Of(T->A) + ")";
  case Op::Carried:
    return "carried(" + Of(T->carry().Initial) + ")";
  default:
    break;
  }
  const StringRef Name = nameOf(T->Kind);
  if (!llvm::isAlpha(Name.front())) {
    const std::string Text = Of(T->A) + " " + Name.str() + " " + Of(T->B);
    return Depth == 0 ? Text : "(" + Text + ")";
  }
  SmallVector<std::string, 3> Operands;
  for (const Term *Operand : {T->A, T->B, T->C})
    if (Operand)
      Operands.push_back(Of(Operand));
  return Operands.empty() ? Name.str()
                          : Name.str() + "(" + llvm::join(Operands, ", ") + ")";
}

std::string toString(const Term *Value) { return toString(Value, 0); }

static void printGuards(const Guard *Path, const Guard *Before,
                        llvm::raw_ostream &OS) {
  while (Before && Path && Before->Depth > Path->Depth)
    Before = Before->Outer;
  if (!Path || Path == Before)
    return;
  printGuards(Path->Outer, Before, OS);
  static constexpr std::array Words = {"if ", "not jumped, as ",
                                       "not exited, as ", "assert ", "repeat"};
  OS.indent(5 + (2 * Path->Depth))
      << Words[Path->Kind] << (Path->Repeats ? "" : toString(Path->Condition))
      << '\n';
}

static void printStep(const Step &Taken, llvm::raw_ostream &OS) {
  static constexpr std::array Words = {"init",
                                       "arrive",
                                       "wait",
                                       "poll",
                                       "named-sync",
                                       "named-arrive",
                                       "cluster-arrive",
                                       "cluster-wait",
                                       "copy",
                                       "commit",
                                       "drain",
                                       "proxy-fence",
                                       "pipeline-init",
                                       "pipeline-acquire",
                                       "pipeline-commit",
                                       "pipeline-wait",
                                       "pipeline-release",
                                       "unknown"};
  static_assert(Words.size() == Step::Unknown + 1);
  static constexpr std::array Queues = {"", " plain", " bulk", " matrix"};
  static constexpr std::array Names = {"on",   "count",  "bytes", "to",
                                       "from", "blocks", "role"};
  OS << ' ' << Words[Taken.Kind] << Queues[Taken.Queue];
  for (const auto [Name, Operand] : llvm::zip(Names, Taken.operands()))
    if (Operand)
      OS << ' ' << Name << ' ' << toString(Operand, 1);
}

static void printEvent(const Event &E, llvm::raw_ostream &OS) {
  static constexpr std::array Words = {
      "read",        "write",     "atomic",  "opaque read", "opaque write",
      "opaque call", "sync",      "launch",  "status",      "loop",
      "end of loop", "product",   "indexed", "widened",     "divided",
      "narrowed",    "subscript", "local",   "step",        "runtime"};
  static_assert(Words.size() == Event::Runtime + 1);
  static constexpr std::array Operations = {
      "none",        "barrier",        "primitive",        "vote",
      "reduction",   "shuffle",        "shuffle-up",       "shuffle-down",
      "shuffle-xor", "creation",       "waiting-creation", "handshake",
      "fence",       "dependency-wait"};
  static_assert(Operations.size() == Collective::DependencyWait + 1);
  OS << Words[E.Kind];
  if (E.Kind == Event::Sync)
    OS << ' ' << Operations[E.Operation.Kind];
  if (E.Kind == Event::Sync && E.Operation.Threads != DynamicScope)
    OS << " of " << scopeName(E.Operation.Threads);
  if (E.Takes)
    printStep(*E.Takes, OS);
  if (E.Start)
    for (const Term *Size :
         llvm::concat<const Term *const>(E.Start->Grid, E.Start->Block))
      OS << ' ' << toString(Size, 1);
  if (E.Value)
    OS << ' ' << toString(E.Value);
  if (E.Kind == Event::Write)
    OS << " = " << toString(E.Stored);
  OS << '\n';
}

void print(const Trace &Of, llvm::raw_ostream &OS) {
  OS << Of.Function->fullName() << ":\n";
  const Guard *Before = nullptr;
  for (const Event &E : Of.Events) {
    printGuards(E.Path, std::exchange(Before, E.Path), OS);
    OS << llvm::format_decimal(E.Site->line(), 5);
    printEvent(E, OS.indent(2 + (E.Path ? 2 * E.Path->Depth : 0)));
  }
}

} // namespace cudatidy
