#include "project/Words.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace cudatidy {
namespace {

bool isSpecifier(StringRef Token) {
  return is_contained({"const", "noexcept", "override", "final"}, Token);
}

class Scanner {
public:
  explicit Scanner(StringRef Text) : Rest(Text) {}

  Words run() {
    while (!Rest.empty())
      if (const StringRef Token = next(); Token == "#")
        readDirective();
      else if (!Token.empty() && Depth != 0)
        readInBody(Token);
      else if (!Token.empty())
        readOutside(Token);
    sort(Found.Outer);
    Found.Outer.erase(llvm::unique(Found.Outer), Found.Outer.end());
    return std::move(Found);
  }

  std::string code() {
    std::string Code;
    while (!Rest.empty()) {
      const char First = Rest.front();
      const StringRef Token = next();
      Code += !Token.empty() ? Token : First == '\n' ? "\n" : " ";
    }
    return Code;
  }

private:
  /// A word or one character. Empty for a blank, a comment or a literal.
  StringRef next() {
    const char First = Rest.front();
    StringRef Token = Rest.take_front(1);
    if (isInWord(First)) {
      Token = Rest.take_while(
          [&](char C) { return isInWord(C) || (isDigit(First) && C == '\''); });
      if (Token.ends_with("R") && Rest.substr(Token.size()).starts_with("\"")) {
        const StringRef Mark = Rest.slice(Token.size() + 1, Rest.find('('));
        Rest = Rest.split((")" + Mark + "\"").str()).second;
        return "";
      }
    } else if (Rest.starts_with("//")) {
      Rest = Rest.substr(Rest.find('\n'));
      return "";
    } else if (Rest.starts_with("/*")) {
      Rest = Rest.drop_front(2).split("*/").second;
      return "";
    } else if (First == '"' || First == '\'') {
      size_t End = 1;
      while (End < Rest.size() && Rest[End] != First && Rest[End] != '\n')
        End += Rest[End] == '\\' ? 2 : 1;
      Rest = Rest.substr(End + 1);
      return "";
    }
    Rest = Rest.drop_front(Token.size());
    return isSpace(First) || isDigit(First) ? "" : Token;
  }

  void readDirective() {
    std::vector<Word> All;
    bool Pastes = false;
    while (!Rest.empty() && Rest.front() != '\n') {
      Pastes |= Rest.starts_with("##");
      if (!Rest.consume_front("\\\n") && !Rest.consume_front("\\\r\n"))
        if (const StringRef Token = next();
            !Token.empty() && isInWord(Token[0]))
          All.push_back(hashWord(Token));
    }
    if (All.size() < 2 || All[0] != hashWord("define"))
      return;
    Found.Outer.push_back(All[1]);
    // The function that the scanner is in stays the last.
    Found.Bodies.insert(
        Found.Bodies.end() - (Depth != 0),
        {{All[1]}, {All.begin() + 2, All.end()}, /*IsMacro=*/true, Pastes});
  }

  void readInBody(StringRef Token) {
    if (isInWord(Token[0]))
      Found.Bodies.back().Inside.push_back(hashWord(Token));
    // As in `extern void launch(float *);`.
    if (Token == "(" && MayDeclare)
      Found.Outer.push_back(Found.Bodies.back().Inside.back());
    MayDeclare = isInWord(Token[0]) && !InBody.empty() &&
                 (isInWord(InBody[0]) || InBody == "*" || InBody == "&") &&
                 InBody != "return" && InBody != "else" && InBody != "new";
    InBody = Token;
    Depth += static_cast<int>(Token == "{") - static_cast<int>(Token == "}");
  }

  void readOutside(StringRef Token) {
    if (isInWord(Token[0])) {
      Found.Outer.push_back(hashWord(Token));
      if (IsInMacro)
        Found.Defined.push_back(hashWord(Token));
      if (Parentheses == 0 && Angles == 0)
        Last = Token;
      if (Parentheses == 0 &&
          is_contained({"namespace", "class", "struct"}, Token))
        Names.clear();
      // Its operator `<` opens nothing.
      if (Token == "operator")
        Rest = Rest.substr(Rest.find('('));
    } else if (Token == "(" && Parentheses++ == 0 && !Last.empty()) {
      Names.push_back(hashWord(Last));
      IsInMacro = none_of(Last, isLower);
    } else if (Token == ")" && Parentheses != 0) {
      IsInMacro &= --Parentheses != 0;
    } else if (Parentheses == 0 && (Token == "<" || Token == ">")) {
      Angles = std::max(Angles + (Token == "<" ? 1 : -1), 0);
    } else if (Token == "{" && !Names.empty()) {
      append_range(Found.Defined, Names);
      Found.Bodies.push_back({Names, {}});
      Depth = 1;
      // In `Box() : size{1} {` and `f(Size s = {}) {`, the body is to come.
      if (Parentheses == 0 && (Previous != Last || isSpecifier(Last)))
        Names.clear();
    } else if (Token == ";" || Token == "{" || Token == "}") {
      Names.clear();
      Parentheses = Angles = 0;
      IsInMacro = false;
    }
    Previous = Token;
  }

  StringRef Rest;
  Words Found;
  /// The braces that are open in a body.
  int Depth = 0;
  /// The last token of a body, and whether it is a name that follows a type.
  StringRef InBody;
  bool MayDeclare = false;
  // Of the declaration that the scanner is in.
  /// The words before its parentheses.
  std::vector<Word> Names;
  /// Its last word outside all brackets, and its last token.
  StringRef Last, Previous;
  int Parentheses = 0, Angles = 0;
  bool IsInMacro = false;
};

} // namespace

// A DenseSet keeps the highest values for itself.
Word hashWord(StringRef Identifier) { return xxh3_64bits(Identifier) >> 33; }

Words wordsOf(StringRef Text) { return Scanner(Text).run(); }

std::string codeOf(StringRef Text) { return Scanner(Text).code(); }

} // namespace cudatidy
