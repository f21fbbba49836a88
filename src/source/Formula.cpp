#include "source/Formula.h"

#include "source/Text.h"
#include "clang/Basic/OperatorPrecedence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace cudatidy {
namespace {

class FormulaParser {
public:
  explicit FormulaParser(ArrayRef<RawToken> Tokens) : Rest(Tokens) {}

  llvm::Expected<Formula> run() {
    Formula Whole = expression(prec::Conditional);
    if (!Rest.empty())
      fail();
    if (!Error.empty())
      return llvm::createStringError(Error);
    return Whole;
  }

private:
  Formula fail() {
    if (Error.empty())
      Error = Rest.empty()
                  ? "it ends too early"
                  : ("'" + Rest.front().Text + "' is not expected").str();
    Rest = {};
    return {Formula::Number, "1"};
  }

  bool isAt(tok::TokenKind Kind) const {
    return !Rest.empty() && Rest.front().Kind == Kind;
  }
  std::string take() {
    return std::exchange(Rest, Rest.drop_front()).front().Text.str();
  }
  bool accept(tok::TokenKind Kind) { return isAt(Kind) && (take(), true); }
  void expect(tok::TokenKind Kind) {
    if (!accept(Kind))
      fail();
  }

  /// The words of a type, up to the token that ends it.
  std::string typeBefore(tok::TokenKind End) {
    SmallVector<std::string> Words;
    while (!Rest.empty() && !isAt(End))
      Words.push_back(take());
    expect(End);
    return llvm::join(Words, " ");
  }

  /// Whether `(size_t)n` begins here, and not `(n) + 1`.
  bool isAtCast() const {
    const ArrayRef<RawToken> After =
        Rest.drop_front().drop_while([](const RawToken &Each) {
          return Each.Kind == tok::raw_identifier ||
                 Each.Kind == tok::coloncolon;
        });
    return After.size() > 1 && After[0].Kind == tok::r_paren &&
           llvm::is_contained(
               {tok::raw_identifier, tok::numeric_constant, tok::l_paren},
               After[1].Kind);
  }

  Formula number() {
    std::string Digits = Rest.front().Text.rtrim("uUlL").str();
    llvm::erase(Digits, '\'');
    int64_t Value = 0;
    if (StringRef(Digits).getAsInteger(0, Value))
      return fail();
    take();
    return {Formula::Number, std::to_string(Value)};
  }

  Formula name() {
    std::string Word = take();
    if (Word == "true" || Word == "false" || Word == "nullptr")
      return {Formula::Number, Word == "true" ? "1" : "0"};
    if (Word == "sizeof" && accept(tok::l_paren))
      return {Formula::Sizeof, typeBefore(tok::r_paren)};
    if (Word == "static_cast" && accept(tok::less)) {
      typeBefore(tok::greater);
      return primary();
    }
    while (accept(tok::coloncolon))
      Word += "::" + (isAt(tok::raw_identifier) ? take() : fail().Word);
    return {Formula::Name, Word};
  }

  Formula primary() {
    if (isAt(tok::numeric_constant))
      return number();
    if (isAt(tok::raw_identifier))
      return name();
    if (isAt(tok::string_literal)) {
      while (accept(tok::string_literal))
        ;
      return {Formula::Number, "1"};
    }
    if (!isAt(tok::l_paren))
      return fail();
    if (isAtCast()) {
      typeBefore(tok::r_paren);
      return operand();
    }
    take();
    Formula Inner = expression(prec::Conditional);
    expect(tok::r_paren);
    return Inner;
  }

  Formula operand() {
    constexpr unsigned MaxDepth = 100;
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    if (Depth > MaxDepth)
      return fail();
    if (isAt(tok::exclaim) || isAt(tok::minus) || isAt(tok::tilde) ||
        isAt(tok::star))
      return {Formula::Operator, take(), {operand()}};
    Formula Value = primary();
    while (true) {
      if (isAt(tok::period) || isAt(tok::arrow)) {
        if (take() == "->")
          Value = {Formula::Operator, "*", {Value}};
        Value = isAt(tok::raw_identifier)
                    ? Formula{Formula::Member, take(), {Value}}
                    : fail();
      } else if (accept(tok::l_square)) {
        Value = {
            Formula::Operator, "[", {Value, expression(prec::Conditional)}};
        expect(tok::r_square);
      } else if (accept(tok::l_paren)) {
        Value = {Formula::Call, "", {Value}};
        while (!Rest.empty() && !isAt(tok::r_paren)) {
          Value.Operands.push_back(expression(prec::Conditional));
          accept(tok::comma);
        }
        expect(tok::r_paren);
      } else {
        return Value;
      }
    }
  }

  Formula expression(int Least) {
    Formula Left = operand();
    while (!Rest.empty()) {
      const prec::Level Own =
          getBinOpPrecedence(Rest.front().Kind, /*GreaterThanIsOperator=*/true,
                             /*CPlusPlus11=*/true);
      if (Own < Least)
        break;
      Left = {Formula::Operator, take(), {Left}};
      if (Own == prec::Conditional) {
        Left.Operands.push_back(expression(Own));
        expect(tok::colon);
      }
      Left.Operands.push_back(expression(Own + (Own != prec::Conditional)));
    }
    return Left;
  }

  ArrayRef<RawToken> Rest;
  std::string Error;
  unsigned Depth = 0;
};

} // namespace

llvm::Expected<Formula> parseFormula(StringRef Text) {
  constexpr size_t MaxTokens = 500;
  const std::string Ended = Text.str();
  const std::vector<RawToken> Tokens = rawTokens(Ended);
  if (Tokens.size() > MaxTokens)
    return llvm::createStringError("it is too long");
  return FormulaParser(Tokens).run();
}

llvm::Expected<std::vector<StatedFact>> parseFacts(StringRef List) {
  std::vector<StatedFact> All;
  for (StringRef Each : llvm::split(List, ';')) {
    if ((Each = Each.trim()).empty())
      continue;
    size_t Colon = 0;
    while ((Colon = Each.find(':', Colon)) != StringRef::npos &&
           Each.substr(Colon).starts_with("::"))
      Colon += 2;
    const StringRef Function = Each.take_front(Colon).trim().ltrim(':');
    if (Colon == StringRef::npos || Function.empty() || Function.contains(' '))
      return llvm::createStringError(
          "the fact '" + Each +
          "' names no function; write FUNCTION: CONDITION");
    All.push_back({Function.str(), Each.substr(Colon + 1).trim().str()});
    if (llvm::Expected<Formula> Parsed = parseFormula(All.back().Text); !Parsed)
      return llvm::createStringError("the fact '" + Each +
                                     "' cannot be read, as " +
                                     toString(Parsed.takeError()));
  }
  return All;
}

} // namespace cudatidy
