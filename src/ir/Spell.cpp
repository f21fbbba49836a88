#include "ir/Spell.h"

#include "ir/Print.h"
#include "llvm/ADT/Twine.h"

namespace cudatidy {
namespace {

/// C++'s operators, from the loosest to the tightest.
enum Binds : uint8_t {
  Choice,
  Either,
  Both,
  Bits,
  Equality,
  Order,
  Shift,
  Sum,
  Product,
  Prefix
};

class Speller {
public:
  std::string value(const Term *T, int Around) {
    constexpr unsigned MaxTerms = 60;
    if (++Count > MaxTerms)
      return fail();
    switch (T->Kind) {
    case Op::Const:
    case Op::Special:
    case Op::Input:
      return toString(T).empty() ? fail() : toString(T);
    case Op::Load:
      return place(T->A);
    case Op::Part:
      return T->B->is(Op::Const)
                 ? value(T->A, Prefix) + "[" + toString(T->B) + "]"
             : T->B->is(Op::Key) || T->B->is(Op::Measure)
                 ? value(T->A, Prefix) + "." + toString(T->B)
                 : fail();
    case Op::Cast:
      return value(T->A, Around);
    case Op::Min:
    case Op::Max:
      return (T->is(Op::Min) ? "min(" : "max(") + value(T->A, Choice) + ", " +
             value(T->B, Choice) + ")";
    case Op::Select:
      return within(Choice, Around,
                    value(T->A, Either) + " ? " + value(T->B, Either) + " : " +
                        value(T->C, Choice));
    case Op::Not:
      return T->A->is(Op::Lt) || T->A->is(Op::Eq)
                 ? comparison(*T->A, /*Holds=*/false, Around)
                 : "!" + value(T->A, Prefix);
    case Op::Lt:
    case Op::Eq:
      return comparison(*T, /*Holds=*/true, Around);
    default:
      return T->isOperator() ? operation(*T, Around) : fail();
    }
  }

  bool HasFailed = false;

private:
  std::string fail() {
    HasFailed = true;
    return "";
  }

  static std::string within(int Own, int Around, const std::string &Text) {
    return Own < Around ? "(" + Text + ")" : Text;
  }

  static bool isReference(const Term *Address) {
    return Address->parameter() && Address->symbol()->is(Symbol::Reference);
  }

  /// The object at an address.
  std::string place(const Term *Address) {
    if (Address->is(Op::Variable) || isReference(Address))
      return Address->symbol()->name();
    if (Address->is(Op::Element) || Address->is(Op::Offset))
      return (Address->is(Op::Element) ? place(Address->A)
                                       : value(Address->A, Prefix)) +
             "[" + value(Address->B, Choice) + "]";
    if (!Address->is(Op::Field))
      return value(Address, Prefix) + "[0]";
    const Term *Whole = Address->A;
    return (Whole->is(Op::Input) && !Whole->symbol() ? ""
            : Whole->isDerived() || Whole->is(Op::Variable) ||
                    isReference(Whole)
                ? place(Whole) + "."
                : value(Whole, Prefix) + "->") +
           Address->symbol()->name();
  }

  std::string comparison(const Term &T, bool Holds, int Around) {
    const bool Turns = T.A->is(Op::Const);
    const StringRef Sign = T.is(Op::Eq) ? (Holds ? "==" : "!=")
                           : Turns      ? (Holds ? ">" : "<=")
                                        : (Holds ? "<" : ">=");
    return within(T.is(Op::Eq) ? Equality : Order, Around,
                  (value(Turns ? T.B : T.A, Shift) + " " + Sign + " " +
                   value(Turns ? T.A : T.B, Shift))
                      .str());
  }

  std::string operation(const Term &T, int Around) {
    if (T.is(Op::Add) && T.B->is(Op::Const) && T.B->value() < 0)
      return within(Sum, Around,
                    value(T.A, Sum) + " - " + toString(T.B).substr(1));
    static constexpr std::array<std::tuple<Op, StringRef, Binds>, 12> Table = {
        {{Op::Add, "+", Sum},
         {Op::Sub, "-", Sum},
         {Op::Mul, "*", Product},
         {Op::Div, "/", Product},
         {Op::Rem, "%", Product},
         {Op::Shl, "<<", Shift},
         {Op::Shr, ">>", Shift},
         {Op::BitAnd, "&", Bits},
         {Op::BitOr, "|", Bits},
         {Op::BitXor, "^", Bits},
         {Op::And, "&&", Both},
         {Op::Or, "||", Either}}};
    for (const auto &[Kind, Sign, Own] : Table)
      if (T.is(Kind)) {
        const bool IsMixed = Own == Bits || Own == Shift;
        return within(Own, Around,
                      (value(T.A, IsMixed ? Product : Own) + " " + Sign + " " +
                       value(T.B, IsMixed ? Product : Own + 1))
                          .str());
      }
    return fail();
  }

  unsigned Count = 0;
};

} // namespace

std::optional<std::string> spell(const Term *Value, bool IsFactor) {
  Speller Writer;
  std::string Text = Writer.value(Value, IsFactor ? Product : Choice);
  return Writer.HasFailed ? std::nullopt : std::optional(std::move(Text));
}

} // namespace cudatidy
