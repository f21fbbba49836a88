#include "project/Directives.h"
#include "clang/Basic/TokenKinds.h"
#include "clang/Lex/DependencyDirectivesScanner.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
namespace scan = clang::dependency_directives_scan;

namespace cudatidy {
namespace {

/// Whether text holds more than blanks, comments and aliases such as
/// `namespace cg = cooperative_groups;`, which change no header's meaning.
bool hasCode(StringRef Text) {
  const auto IsInAlias = [](char C) {
    return isAlnum(C) || StringRef("_:= ").contains(C);
  };
  while (!(Text = Text.ltrim()).empty()) {
    const auto [Statement, Rest] = Text.split(';');
    if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else if (Text.starts_with("//"))
      Text = Text.split('\n').second;
    else if (Statement.starts_with("namespace ") &&
             all_of(Statement, IsInAlias))
      Text = Rest;
    else
      return true;
  }
  return false;
}

bool opensBlock(const scan::Directive &Line) {
  return is_contained({scan::pp_if, scan::pp_ifdef, scan::pp_ifndef},
                      Line.Kind);
}

/// Whether the preprocessor reads a block. `||` takes the greater of two, and
/// `&&` the lesser.
enum Branch : uint8_t { Dropped, Either, Taken };

Branch opposite(Branch Of) { return static_cast<Branch>(Taken - Of); }

/// Decides a test that is made of `defined`, `!`, `&&` and `||`.
class Decider {
public:
  /// With a list of Guesses, it takes other macros to be undefined, and adds
  /// them there. The compiler's own begin with an underscore.
  Decider(ArrayRef<StringRef> Words, const StringSet<> &Defined,
          SmallVectorImpl<StringRef> *Guesses)
      : Words(Words), Defined(Defined), Guesses(Guesses) {}

  Branch test() {
    const Branch Whole = disjunction();
    return Words.empty() ? Whole : Either;
  }

  Branch isDefined(StringRef Name) const {
    constexpr std::array OfOtherPlatforms = {"WIN32",
                                             "_WIN32",
                                             "WIN64",
                                             "_WIN64",
                                             "_MSC_VER",
                                             "__APPLE__",
                                             "USE_ROCM",
                                             "__HIPCC__",
                                             "__HIP_PLATFORM_AMD__",
                                             "__HIP_PLATFORM_HCC__"};
    if (Defined.contains(Name) || Name == "__cplusplus")
      return Taken;
    if (is_contained(OfOtherPlatforms, Name))
      return Dropped;
    if (!Guesses || Name.empty() || !isUpper(Name.front()))
      return Either;
    Guesses->push_back(Name);
    return Dropped;
  }

private:
  StringRef next() {
    return Words.empty() ? ""
                         : std::exchange(Words, Words.drop_front()).front();
  }
  bool consume(StringRef Word) {
    return !Words.empty() && Words.front() == Word && !next().empty();
  }

  Branch operand() {
    if (consume("!"))
      return opposite(operand());
    const bool AsksIfDefined = consume("defined"), IsInside = consume("(");
    const Branch Own = AsksIfDefined                  ? isDefined(next())
                       : IsInside                     ? disjunction()
                       : isDefined(next()) == Dropped ? Dropped
                                                      : Either;
    return !IsInside || consume(")") ? Own : Either;
  }
  Branch conjunction() {
    Branch All = operand();
    while (consume("&&"))
      All = std::min(All, operand());
    return All;
  }
  Branch disjunction() {
    Branch Any = conjunction();
    while (consume("||"))
      Any = std::max(Any, conjunction());
    return Any;
  }

  ArrayRef<StringRef> Words;
  const StringSet<> &Defined;
  SmallVectorImpl<StringRef> *Guesses;
};

/// An #if, at one of its blocks.
struct Conditional {
  /// Whether this block is read, and whether one so far is.
  Branch Now = Dropped, SoFar = Dropped;

  void enterBlock(Branch Test) {
    Now = std::min(Test, opposite(SoFar));
    SoFar = std::max(SoFar, Test);
  }
};

class DirectiveReader {
public:
  DirectiveReader(StringRef Text, const StringSet<> &Defined)
      : Text(Text), Defined(Defined) {}

  Directives run() {
    SmallVector<scan::Token, 0> Tokens;
    SmallVector<scan::Directive, 0> Lines;
    if (clang::scanSourceForDependencyDirectives(Text, Tokens, Lines))
      return {{{Directive::Include, ""}}};
    erase_if(Lines,
             [](const scan::Directive &Line) { return Line.Tokens.empty(); });
    const bool HasGuard = beginsWithGuard(Lines);
    size_t End = 0;
    for (const scan::Directive &Line : Lines) {
      readCode(Text.slice(End, Line.Tokens.front().Offset));
      End = Line.Tokens.back().getEnd();
      read(Line, HasGuard && &Line == Lines.begin());
    }
    readCode(Text.substr(End));
    Found.IsGuarded |= HasGuard;
    return std::move(Found);
  }

private:
  struct OpenTest {
    Conditional Known, Guessed;
    SmallVector<StringRef, 0> Guesses = {};
  };

  StringRef textOf(const scan::Token &Word) const {
    return Text.substr(Word.Offset, Word.Length);
  }
  StringRef operandOf(const scan::Directive &Line) const {
    return Line.Tokens.size() > 2 ? textOf(Line.Tokens[2]) : "";
  }

  bool beginsWithGuard(ArrayRef<scan::Directive> Lines) const {
    if (Lines.size() < 3 || Lines[0].Kind != scan::pp_ifndef ||
        Lines[1].Kind != scan::pp_define ||
        operandOf(Lines[0]) != operandOf(Lines[1]))
      return false;
    int Depth = 0;
    return all_of(Lines.drop_back(), [&](const scan::Directive &Line) {
      Depth += static_cast<int>(opensBlock(Line)) -
               static_cast<int>(Line.Kind == scan::pp_endif);
      return Depth > 0;
    });
  }

  Branch branchOf(const scan::Directive &Line,
                  SmallVectorImpl<StringRef> *Guesses) const {
    if (Line.Kind == scan::pp_else)
      return Taken;
    // The Decider recurses.
    constexpr size_t MaxWords = 200;
    SmallVector<StringRef> Words;
    for (const scan::Token &Word : Line.Tokens.drop_front(2))
      if (!Word.is(clang::tok::eod))
        Words.push_back(textOf(Word));
    Decider Own(Words, Defined, Guesses);
    if (Line.Kind == scan::pp_if || Line.Kind == scan::pp_elif)
      return Words.size() > MaxWords ? Either : Own.test();
    const Branch IsDefined = Own.isDefined(operandOf(Line));
    return Line.Kind == scan::pp_ifdef || Line.Kind == scan::pp_elifdef
               ? IsDefined
               : opposite(IsDefined);
  }

  void enterBlock(const scan::Directive &Line) {
    OpenTest &Own = Open.back();
    Own.Known.enterBlock(branchOf(Line, nullptr));
    Own.Guessed.enterBlock(branchOf(Line, &Own.Guesses));
  }

  /// Of the current line.
  Branch branch(Conditional OpenTest::*Which = &OpenTest::Known) const {
    Branch All = Taken;
    for (const OpenTest &Each : Open)
      All = std::min(All, (Each.*Which).Now);
    return All;
  }

  void add(Directive::Kinds Kind, StringRef Name = "") {
    if (branch() == Dropped)
      return;
    Directive &New = Found.All.emplace_back(
        Directive{Kind, Name, Braces == 0 && branch() == Taken});
    const Branch Guess = branch(&OpenTest::Guessed);
    if (Kind != Directive::Include || Braces != 0 || branch() == Taken ||
        Guess == Either)
      return;
    New.IsReadThen = Guess == Taken;
    for (const OpenTest &Each : Open)
      append_range(New.IfUndefined, Each.Guesses);
  }

  void readCode(StringRef Between) {
    if (branch() == Dropped || !hasCode(Between))
      return;
    add(Directive::Code);
    Braces += static_cast<int>(Between.count('{') - Between.count('}'));
  }

  void readTest(const scan::Directive &Line) {
    for (const scan::Token &Word : Line.Tokens.drop_front(2))
      if (Word.is(clang::tok::raw_identifier))
        add(Directive::Test, textOf(Word));
  }

  void read(const scan::Directive &Line, bool IsGuard) {
    const StringRef Operand = operandOf(Line);
    switch (Line.Kind) {
    case scan::pp_if:
    case scan::pp_ifdef:
    case scan::pp_ifndef:
      readTest(Line);
      if (IsGuard) {
        Open.push_back({{Taken, Taken}, {Taken, Taken}});
        break;
      }
      Open.emplace_back();
      enterBlock(Line);
      break;
    case scan::pp_elif:
    case scan::pp_elifdef:
    case scan::pp_elifndef:
    case scan::pp_else:
      Open.back().Known.Now = Either;
      readTest(Line);
      enterBlock(Line);
      break;
    case scan::pp_endif:
      if (Open.size() > 1)
        Open.pop_back();
      break;
    case scan::pp_define:
    case scan::pp_undef:
      add(Directive::Change, Operand);
      break;
    case scan::pp_include:
      add(Directive::Include,
          Operand.size() > 2 && StringRef("<\"").contains(Operand.front())
              ? Operand.drop_back()
              : "");
      break;
    case scan::pp_pragma_once:
      Found.IsGuarded = true;
      break;
    case scan::pp_include_next:
    case scan::pp_import:
      add(Directive::Include);
      break;
    default:
      add(Directive::Code);
    }
  }

  StringRef Text;
  const StringSet<> &Defined;
  Directives Found;
  /// The conditionals around the current line, after one entry for the file.
  SmallVector<OpenTest> Open = {{{Taken, Taken}, {Taken, Taken}}};
  int Braces = 0;
};

} // namespace

Directives directivesIn(StringRef Text, const StringSet<> &Defined) {
  return DirectiveReader(Text, Defined).run();
}

} // namespace cudatidy
