#include "analysis/Contract.h"

#include "analysis/Verdicts.h"
#include "cuda/Spaces.h"
#include "ir/Spell.h"
#include "search/Obligations.h"
#include "values/Items.h"
#include "values/Polynomial.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

namespace cudatidy {
namespace {

/// The bytes that some accesses through one pointer touch.
struct Footprint {
  /// The candidates for the end offset, none of which is known to be less than
  /// another.
  SmallVector<Polynomial, 2> Ends;
  bool IsEndKnown = true, MayStartBefore = false;

  void add(const Event &Access, const Trace &Kernel, Terms &Pool) {
    constexpr size_t MaxEnds = 2;
    const Origin From = originOf(Access.Value, Pool);
    MayStartBefore |=
        !Access.isAccess() || anyOperand(From.Offset, [](const Term *T) {
          return T->is(Op::Sub) || T->constant().value_or(0) < 0;
        });
    const std::optional<Polynomial> Last =
        IsEndKnown && Access.isAccess() && isInput(*From.Base)
            ? greatestValue(From.Offset, Access.Path, Kernel.Shape, Pool)
            : std::nullopt;
    if (!Last) {
      IsEndKnown = false;
      return;
    }
    const Polynomial End = *Last + Access.Bytes;
    llvm::erase_if(Ends, [&](const Polynomial &Old) {
      return (End + (Old * -1)).hasNoMinus();
    });
    if (llvm::none_of(Ends, [&](const Polynomial &Old) {
          return (Old + (End * -1)).hasNoMinus();
        }))
      Ends.push_back(End);
    IsEndKnown = Ends.size() <= MaxEnds;
  }

  std::string describe(int64_t ElementBytes, Terms &Pool) const {
    const Term *Greatest = nullptr;
    for (const Polynomial &Each : Ends) {
      const std::optional<Polynomial> Elements = Each.dividedBy(ElementBytes);
      const Term *End = Elements ? Elements->toTerm(Pool) : Pool.unknown();
      Greatest = Greatest ? Pool.binary(Op::Max, Greatest, End) : End;
    }
    const std::optional<std::string> End =
        IsEndKnown ? spell(Greatest) : std::nullopt;
    return End ? (MayStartBefore ? "[?, " : "[0, ") + *End + ")" : "[?]";
  }
};

} // namespace

static int64_t elementBytes(const Term &Pointer) {
  const auto *Declared =
      dyn_cast_or_null<ValueDecl>(namedOf(declarationOf(Pointer)));
  const QualType Type =
      Declared ? Declared->getType()->getPointeeType() : QualType();
  return Type.isNull() || Type->isIncompleteType() || Type->isDependentType() ||
                 !Type->isObjectType()
             ? 1
             : std::max<int64_t>(Declared->getASTContext()
                                     .getTypeSizeInChars(Type)
                                     .getQuantity(),
                                 1);
}

static std::string listed(StringRef Verb, ArrayRef<std::string> Items) {
  return Verb.str() + " `" +
         (Items.size() == 1
              ? ""
              : llvm::join(Items.drop_back(), "`, `") + "` and `") +
         Items.back() + "`";
}

/// The kernel's preconditions: its unconditional assertions, and the conditions
/// that its runs have found.
static std::vector<std::string> needsOf(const Trace &Kernel, Program &Unit) {
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      All;
  if (const unsigned Bound = launchBound(*functionOf(Kernel.Function)))
    All.insert("blockDim.x * blockDim.y * blockDim.z <= " +
               std::to_string(Bound));
  llvm::DenseSet<const Guard *> Seen;
  for (const Event &E : Kernel.Events) {
    SmallVector<const Guard *> Facts;
    for (const Guard *G = E.Path; G && Seen.insert(G).second; G = G->Outer)
      if (G->Kind == Guard::Assertion && isOfLaunch(G->Condition) &&
          guardsOf(G).empty())
        Facts.push_back(G);
    for (const Guard *G : llvm::reverse(Facts))
      for (const Term *Each : conjunctsOf(G->Condition, Unit.terms()))
        if (const std::optional<std::string> Text = spell(Each))
          All.insert(*Text);
  }
  const Exploration &Runs = explorationOf(Kernel, Unit);
  All.insert(Runs.Needs.begin(), Runs.Needs.end());
  return All.takeVector();
}

std::string contractOf(const Trace &Kernel, Program &Unit) {
  Terms &Pool = Unit.terms();
  std::array<llvm::MapVector<const Term *, Footprint>, 2> Touched;
  for (const Event &E : Kernel.Events)
    if (E.Kind <= Event::OpaqueWrite)
      forEachBase(E.Value, [&](const Term *Base) {
        if (const Symbol *Named =
                isInput(*Base) ? declarationOf(*Base) : nullptr;
            Named && Named->Holds == Symbol::Address)
          Touched[E.Kind != Event::Read && E.Kind != Event::OpaqueRead][Base]
              .add(E, Kernel, Pool);
      });
  SmallVector<std::string> Clauses;
  if (const std::vector<std::string> Needs = needsOf(Kernel, Unit);
      !Needs.empty())
    Clauses.push_back(listed("needs", Needs));
  for (const auto [Verb, Pointers] :
       llvm::zip(std::array{"reads", "writes"}, Touched)) {
    SmallVector<std::string> Items;
    for (const auto &[Pointer, Own] : Pointers)
      Items.push_back(inputName(*Pointer) +
                      Own.describe(elementBytes(*Pointer), Pool));
    if (!Items.empty())
      Clauses.push_back(listed(Verb, Items));
  }
  return (Clauses.empty() ||
                  !functionOf(Kernel.Function)->isTemplateInstantiation()
              ? ""
              : "`" + Kernel.Function->fullName() + "` ") +
         llvm::join(Clauses, "; ");
}

} // namespace cudatidy
