// Generates kernels, runs them thread by thread, and holds the uniformity
// analysis to the result: what it calls uniform never differs between threads.
#include "Parsed.h"
#include "search/Obligations.h"
#include "values/Origin.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

using namespace cudatidy;

namespace {

/// A probe's number, and the iteration of each loop around it.
using Visit = std::vector<int>;

struct Thread {
  int X, Y, Block, Argument;
  std::array<int64_t, 4> Variables = {};
  Visit Iterations = {};
  std::map<Visit, int64_t> Seen = {};
  /// The analysis assumes that arithmetic does not overflow.
  bool Overflowed = false;
  bool Returned = false;
};

enum class Flow : uint8_t { Next, Break, Continue, Return };

/// Each piece of a kernel is its text and a function that interprets it.
template <class Result> struct Piece {
  std::string Text;
  std::function<Result(Thread &)> Run;
};
using Expression = Piece<int64_t>;
using Statement = Piece<Flow>;

class Generator {
public:
  explicit Generator(unsigned Seed) : Random(Seed) {}

  Statement block(int Depth, bool InLoop) {
    std::vector<Statement> Parts;
    std::string Text = "{\n";
    for (int Count = 2 + pick(3); Count > 0; --Count)
      Text += Parts.emplace_back(statement(Depth, InLoop)).Text + "\n";
    Text += Parts.emplace_back(probe()).Text;
    return {Text + "}", [Parts](Thread &T) {
              for (const Statement &Part : Parts)
                if (const Flow How = Part.Run(T); How != Flow::Next)
                  return How;
              return Flow::Next;
            }};
  }

private:
  int pick(int Count) { return static_cast<int>(Random() % Count); }

  static Expression constant(int Value) {
    return {std::to_string(Value), [=](Thread &) { return Value; }};
  }

  Expression leaf() {
    static constexpr int Constants[] = {0, 1, 3, 8, 16, 32, 48, 64};
    const int V = pick(4);
    switch (pick(8)) {
    case 0:
    case 1:
      return {"(int)threadIdx.x", [](Thread &T) { return T.X; }};
    case 2:
      return {"(int)threadIdx.y", [](Thread &T) { return T.Y; }};
    case 3:
      return {"(int)blockIdx.x", [](Thread &T) { return T.Block; }};
    case 4:
      return {"n", [](Thread &T) { return T.Argument; }};
    case 5:
      return constant(Constants[pick(8)]);
    default:
      return {"v" + std::to_string(V),
              [=](Thread &T) { return T.Variables[V]; }};
    }
  }

  Expression expression(int Depth) {
    using Function = int64_t (*)(int64_t, int64_t);
    static const std::pair<const char *, Function> Operators[] = {
        {"/", [](int64_t L, int64_t R) { return L / R; }},
        {"%", [](int64_t L, int64_t R) { return L % R; }},
        {"*", [](int64_t L, int64_t R) { return L * R; }},
        {">>", [](int64_t L, int64_t R) { return L >> R; }},
        {"&", [](int64_t L, int64_t R) { return L & R; }},
        {"^", [](int64_t L, int64_t R) { return L ^ R; }},
        {"|", [](int64_t L, int64_t R) { return L | R; }},
        {"+", [](int64_t L, int64_t R) { return L + R; }},
        {"-", [](int64_t L, int64_t R) { return L - R; }},
        {"<", [](int64_t L, int64_t R) -> int64_t { return L < R; }},
        {">=", [](int64_t L, int64_t R) -> int64_t { return L >= R; }},
        {"==", [](int64_t L, int64_t R) -> int64_t { return L == R; }},
        {"+ 0u <",
         [](int64_t L, int64_t R) -> int64_t {
           return static_cast<uint32_t>(L) < static_cast<uint32_t>(R);
         }},
        {"&&", [](int64_t L, int64_t R) -> int64_t { return L && R; }},
        {"||", [](int64_t L, int64_t R) -> int64_t { return L || R; }}};
    static constexpr int Factors[] = {2, 3, 8, 16, 31, 32, 64};
    if (Depth == 0 || pick(5) == 0)
      return leaf();
    const int Which = pick(std::size(Operators));
    const Expression L = expression(Depth - 1);
    const Expression R = Which == 3             ? constant(pick(7))
                         : Which < 3 || pick(2) ? constant(Factors[pick(7)])
                                                : expression(Depth - 1);
    return {"(" + L.Text + " " + Operators[Which].first + " " + R.Text + ")",
            [=](Thread &T) {
              const int64_t Value = Operators[Which].second(L.Run(T), R.Run(T));
              T.Overflowed |= std::abs(Value) > INT32_MAX;
              return T.Overflowed ? 0 : Value;
            }};
  }

  Statement probe() {
    const int Number = ++Probes;
    const Expression Value = expression(2);
    return {"out[" + std::to_string(Number) + "] = " + Value.Text + ";",
            [=](Thread &T) {
              Visit Key = T.Iterations;
              Key.insert(Key.begin(), Number);
              T.Seen[Key] = Value.Run(T);
              return Flow::Next;
            }};
  }

  Statement loop(int Depth) {
    const std::string I = "i" + std::to_string(Depth);
    const Expression First = expression(1), Bound = expression(1);
    const int Step = 16 << pick(3);
    const Statement Body = block(Depth - 1, /*InLoop=*/true);
    return {"for (int " + I + " = " + First.Text + " & 63; " + I + " < (" +
                Bound.Text + " & 7) * 16; " + I +
                " += " + std::to_string(Step) + ") " + Body.Text,
            [=](Thread &T) {
              Flow How = Flow::Next;
              T.Iterations.push_back(0);
              for (int64_t Counter = First.Run(T) & 63;
                   Counter < (Bound.Run(T) & 7) * 16; Counter += Step) {
                How = Body.Run(T);
                if (How == Flow::Break || How == Flow::Return)
                  break;
                ++T.Iterations.back();
              }
              T.Iterations.pop_back();
              return How == Flow::Return ? How : Flow::Next;
            }};
  }

  Statement statement(int Depth, bool InLoop) {
    const int Kind = pick(Depth > 0 ? 10 : 6), V = pick(4);
    const Expression Value = expression(2);
    if (Kind < 3)
      return {"v" + std::to_string(V) + " = " + Value.Text + ";",
              [=](Thread &T) {
                T.Variables[V] = Value.Run(T);
                return Flow::Next;
              }};
    if (Kind == 5 && (InLoop || V == 0)) {
      const Flow How = V == 0   ? Flow::Return
                       : V == 1 ? Flow::Continue
                                : Flow::Break;
      return {"if (" + Value.Text + ") " +
                  (V == 0   ? "return;"
                   : V == 1 ? "continue;"
                            : "break;"),
              [=](Thread &T) { return Value.Run(T) ? How : Flow::Next; }};
    }
    if (Kind < 6)
      return probe();
    if (Kind > 7)
      return loop(Depth);
    const Statement Then = block(Depth - 1, InLoop),
                    Else = block(Depth - 1, InLoop);
    return {"if (" + Value.Text + ") " + Then.Text + " else " + Else.Text,
            [=](Thread &T) { return (Value.Run(T) ? Then : Else).Run(T); }};
  }

  std::mt19937 Random;
  int Probes = 0;
};

struct Shape {
  int X, Y;
  bool IsVisible;
};
constexpr Shape Shapes[] = {{64, 1, true}, {16, 4, true}, {48, 2, true},
                            {8, 8, true},  {96, 1, true}, {64, 2, false}};

/// Returns the number of claims that were tested.
unsigned holdToRun(const Event &Probe, int Number, Uniformity &Facts,
                   cudatidy::Scope Threads, ArrayRef<Thread> Group) {
  const bool IsSame = Facts.of(Probe.Stored, Threads).isUniform();
  const bool IsReached = isReachedByAll(Probe.Path, Threads, Facts);
  std::map<Visit, int64_t> First;
  for (const Thread &T : Group)
    for (auto At = T.Seen.lower_bound({Number});
         At != T.Seen.end() && At->first[0] == Number; ++At)
      if (First.insert(*At).first->second != At->second && IsSame) {
        ADD_FAILURE() << "the value of out[" << Number << "] differs in a "
                      << scopeName(Threads);
        return 0;
      }
  for (const auto &[Key, Value] : First)
    for (const Thread &T : Group)
      if (IsReached && !T.Returned && !T.Seen.count(Key)) {
        ADD_FAILURE() << "part of a " << scopeName(Threads) << " skips out["
                      << Number << "]";
        return 0;
      }
  return First.empty() ? 0 : IsSame + IsReached;
}

} // namespace

TEST(Uniformity, NeverCallsUniformWhatDiffers) {
  const char *Seed = getenv("CUDA_TIDY_SEED");
  const unsigned FirstSeed = Seed ? std::stoul(Seed) : 1, Kernels = 240;
  std::vector<Statement> Bodies;
  std::string Source;
  for (unsigned K = 0; K < Kernels; ++K) {
    const std::string Name = "k" + std::to_string(K);
    const Shape &Size = Shapes[K % std::size(Shapes)];
    Source +=
        "__global__ void " + Name +
        "(int *out, int n) { int v0 = 0, v1 = 0, v2 = 0, v3 = 0;" +
        Bodies.emplace_back(Generator(FirstSeed + K).block(2, false)).Text +
        "}\n";
    if (Size.IsVisible)
      Source += "void run_" + Name + "() { " + Name + "<<<2, dim3(" +
                std::to_string(Size.X) + ", " + std::to_string(Size.Y) +
                ")>>>(0, 0); }\n";
  }
  Parsed Code(Source);
  ASSERT_FALSE(Code.hasErrors());
  unsigned Claims = 0;
  for (unsigned K = 0; K < Kernels && !HasFailure(); ++K) {
    const std::string Name = "k" + std::to_string(K);
    const Shape &Size = Shapes[K % std::size(Shapes)];
    SCOPED_TRACE("seed " + std::to_string(FirstSeed + K) + ", rows of " +
                 std::to_string(Size.X) + ":\n" + Bodies[K].Text);
    std::vector<Thread> Grid;
    const int Count = Size.X * Size.Y;
    for (int I = 0; I < 2 * Count; ++I) {
      Thread &T =
          Grid.emplace_back(Thread{I % Size.X, I % Count / Size.X, I / Count,
                                   static_cast<int>(K % 70) - 10});
      T.Returned = Bodies[K].Run(T) == Flow::Return;
    }
    if (llvm::any_of(Grid, [](const Thread &T) { return T.Overflowed; }))
      continue;
    Uniformity &Facts = Code.program().uniformity(Code.trace(Name));
    for (const Event *Probe : Code.stores(Name))
      for (const cudatidy::Scope Threads :
           {cudatidy::Scope{8}, WarpScope, BlockScope, GridScope}) {
        const int Members = Threads == GridScope    ? 2 * Count
                            : Threads == BlockScope ? Count
                                                    : static_cast<int>(Threads);
        for (int First = 0; First < 2 * Count && !HasFailure();
             First += Members)
          Claims +=
              holdToRun(*Probe, static_cast<int>(Probe->Value->B->value()),
                        Facts, Threads, ArrayRef(Grid).slice(First, Members));
      }
  }
  EXPECT_GT(Claims, 50 * Kernels);
}
