#include "analysis/Alignment.h"

#include "launch/Dependence.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"

namespace cudatidy {

int64_t alignmentOf(const Symbol &Variable) {
  const VarDecl &Declared = *variableOf(&Variable);
  // Not getDeclAlign, which knows that the host gives large arrays more.
  ASTContext &Context = Declared.getASTContext();
  return std::max<int64_t>(
             Declared.getMaxAlignment(),
             Context.getTypeAlignIfKnown(Declared.getType(),
                                         /*NeedsPreferredAlignment=*/false)) /
         8;
}

namespace {

constexpr int64_t Widest = 16;

/// The greatest power of two, up to the widest access, that surely divides a
/// number or an address. The host's pointers and sizes are taken to be round.
class Divisors {
public:
  int64_t of(const Term *T) {
    if (const auto Found = Known.find(T); Found != Known.end())
      return Found->second;
    Known[T] = Widest; // For a loop's variable in its own next value.
    const int64_t Result = std::min(compute(*T), Widest);
    return Known[T] = Result;
  }

private:
  static int64_t of(int64_t Number) {
    return Number % Widest == 0 ? Widest : Number & -Number;
  }

  int64_t compute(const Term &T) {
    switch (T.Kind) {
    case Op::Const:
      return of(T.value());
    case Op::Add:
    case Op::Sub:
    case Op::Rem:
    case Op::Min:
    case Op::Max:
    case Op::BitOr:
    case Op::BitXor:
      return std::min(of(T.A), of(T.B));
    case Op::Mul:
      return of(T.A) * of(T.B);
    case Op::Shl:
      return of(T.A) << (T.B->constant().value_or(0) & 7);
    case Op::BitAnd:
      return std::max(of(T.A), of(T.B));
    case Op::Select:
      return std::min(of(T.B), of(T.C));
    case Op::Element:
    case Op::Offset:
      return std::min(of(T.A), of(T.B) * of(T.stride()));
    case Op::Field:
      return std::min(of(T.A), of(T.symbol()->offset()));
    case Op::Punned:
    case Op::Cast:
    case Op::AfterLoop:
      return of(T.A);
    case Op::Carried:
      return std::min(of(T.carry().Initial),
                      T.carry().Next ? of(T.carry().Next) : Widest);
    case Op::Special:
      return T.reg() >= Register::BlockDimX && T.reg() <= Register::GridDimZ
                 ? Widest
                 : 1;
    case Op::Div:
    case Op::Shr:
      return T.mentions(Term::Thread | Term::Block) || T.Loops ? 1 : Widest;
    default:
      return Widest;
    }
  }

  llvm::DenseMap<const Term *, int64_t> Known;
};

/// Whether a size only scales parts of an address, so that the address is
/// misaligned for round sizes only if it is for nearly all.
bool isOnlyScaledBySizes(const Term *Address, Dependences &Facts) {
  bool Is = true;
  forEachTerm(Address, [&](const Term *T) {
    if (Facts.of(T).Arguments.empty() || !(T->isOperator() && Is))
      return T->isDerived() || T->is(Op::Carried);
    Is = T->is(Op::Add) || T->is(Op::Sub) || T->is(Op::Mul);
    // In `row * (n + 1)`, it may be the sum that is round.
    for (const Term *Side : {T->A, T->B})
      if (T->is(Op::Mul) && (Side->is(Op::Add) || Side->is(Op::Sub)) &&
          !Side->mentions(Term::Thread | Term::Block) && !Side->Loops &&
          !Facts.of(Side).Arguments.empty())
        Is = false;
    return Is;
  });
  return Is;
}

class Finder {
public:
  Finder(const Trace &Of, const LaunchContext &Context, Terms &Pool)
      : Of(Of), Context(Context), Pool(Pool), Facts(Context, Pool) {}

  void consider(const Event &E, Divisors &Cheap) {
    const Term *Base = baseOf(E.Value);
    const Term *Shift = Pool.constant(0);
    if (isInput(*Base))
      Shift = originOf(Facts.inHostTerms(Base), Pool).Offset;
    else if (!Base->is(Op::Variable))
      return;
    if (!Shift->is(Op::Const) ||
        (Cheap.of(E.Value) >= E.Alignment &&
         Shift->value() % E.Alignment == 0) ||
        !Facts.of(E.Value).isComputed() || !isOnlyScaledBySizes(E.Value, Facts))
      return;
    // `if (i == last)` may hold only where the address is aligned.
    for (const Guard *G = E.Path; G; G = G->Outer)
      if (const Dependence &Test = Facts.of(G->Condition);
          G->Kind != Guard::Assertion &&
          (Test.OnUnknown ||
           (!Test.isComputed() && Test.variesWith(Facts.of(E.Value)))))
        return;
    Suspects[&E] = Shift->value();
  }

  void search(Search &Scenarios, std::vector<Misalignment> &Found) {
    if (!Suspects.empty())
      Scenarios.attempt(
          Context, Sizes::Round, 0, [](Scenario &) {},
          [&](Scenario &Next, Machine::Setup Settings) {
            run(Next, std::move(Settings), Found);
          });
  }

private:
  void run(Scenario &Next, Machine::Setup Settings,
           std::vector<Misalignment> &Found) {
    Settings.Iterations = 4;
    Machine Block(Of, std::move(Settings));
    std::vector<Misalignment> Seen;
    const auto Visit = [&](const Event &E, const ThreadSet &Present) {
      const Column &Address = Block.values(E.Value);
      bool IsDone =
          Address.Flags > Column::Sized ||
          Block.flagsOfPath(E.Path) > Column::Sized ||
          llvm::any_of(Seen, [&](const auto &Old) { return Old.At == &E; }) ||
          llvm::any_of(Facts.of(E.Value).Arguments, [&](const Term *Size) {
            return Next.valueOf(Size) % Widest != 0;
          });
      Present.forEach([&](unsigned Thread) {
        const int64_t Excess =
            (static_cast<uint64_t>(Address[Thread]) + Suspects.lookup(&E)) %
            E.Alignment;
        if (IsDone || Excess == 0 ||
            (!Next.hasOwnBlock() && Block.indexOf(Thread)[0] != Thread))
          return;
        IsDone = true;
        Seen.push_back({&E,
                        Excess,
                        Next.nameOf(Block.indexOf(Thread)),
                        {Next.launch(), Next.describe(&E)}});
      });
    };
    if (Block.run([&](const Event &E) { return Suspects.contains(&E); },
                  Visit) != Machine::FailedAssertion)
      llvm::append_range(Found, Seen);
  }

  const Trace &Of;
  const LaunchContext &Context;
  Terms &Pool;
  Dependences Facts;
  /// With the bytes that the host has added to the pointer.
  llvm::DenseMap<const Event *, int64_t> Suspects;
};

/// An array that is subscripted by the thread's index or by an input cannot be
/// kept in registers.
void findLooseArrays(const Trace &Kernel, std::vector<Misalignment> &Found) {
  llvm::SmallPtrSet<const Symbol *, 4> InMemory;
  for (const Event &E : Kernel.Events)
    if (E.Kind == Event::Local &&
        E.Value->mentions(Term::Thread | Term::Block | Term::Inputs |
                          Term::Memory))
      InMemory.insert(variableAt(E.Value));
  for (const Event &E : Kernel.Events)
    if (const Symbol *Array =
            E.Kind == Event::Local ? variableAt(E.Value) : nullptr;
        Array && InMemory.contains(Array) && alignmentOf(*Array) != 0 &&
        alignmentOf(*Array) < E.Alignment)
      Found.push_back({&E, 0, "", {}, Array});
}

} // namespace

std::vector<Misalignment> findMisalignments(const Trace &Kernel,
                                            Program &Unit) {
  std::vector<Misalignment> Found;
  Divisors Cheap;
  std::vector<const Event *> Wide;
  bool IsSuspect = false;
  for (const Event &E : Kernel.Events)
    if (E.isAccess() && E.Alignment > 1) {
      Wide.push_back(&E);
      // The host may pass `data + 1` for a pointer to float that is read as
      // float4.
      IsSuspect |=
          Cheap.of(E.Value) < E.Alignment || E.Alignment > sizeof(float);
    }
  if (IsSuspect) {
    Search Scenarios(Kernel, Unit);
    for (const LaunchContext &Context : Scenarios.contexts()) {
      Finder InLaunch(Kernel, Context, Unit.terms());
      for (const Event *E : Wide)
        InLaunch.consider(*E, Cheap);
      InLaunch.search(Scenarios, Found);
    }
    Scenarios.finish();
  }
  findLooseArrays(Kernel, Found);
  return Found;
}

} // namespace cudatidy
