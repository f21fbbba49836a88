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

class DirectiveReader {
public:
  explicit DirectiveReader(StringRef Text) : Text(Text) {}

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
  /// Whether the preprocessor reads a block.
  enum Branch : uint8_t { Taken, Dropped, Either };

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

  /// Knows `#ifdef __cplusplus`, `#ifndef _WIN32`,
  /// `#if defined(WIN32) || defined(_WIN64)` and so on.
  Branch branchOf(const scan::Directive &Line) const {
    if (Line.Kind != scan::pp_if && operandOf(Line) == "__cplusplus")
      return Line.Kind == scan::pp_ifdef ? Taken : Dropped;
    const bool IsOfWindows =
        all_of(Line.Tokens.drop_front(2), [&](const scan::Token &Word) {
          return Word.is(clang::tok::eod) ||
                 is_contained({"defined", "(", ")", "||", "&&", "WIN32",
                               "_WIN32", "WIN64", "_WIN64", "_MSC_VER"},
                              textOf(Word));
        });
    if (!IsOfWindows)
      return Either;
    return Line.Kind == scan::pp_ifndef ? Taken : Dropped;
  }

  void add(Directive::Kinds Kind, StringRef Name = "") {
    if (!is_contained(Open, Dropped))
      Found.All.push_back(
          {Kind, Name, Braces == 0 && !is_contained(Open, Either)});
  }

  void readCode(StringRef Between) {
    if (is_contained(Open, Dropped) || !hasCode(Between))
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
      Open.push_back(IsGuard ? Taken : branchOf(Line));
      break;
    case scan::pp_elif:
    case scan::pp_elifdef:
    case scan::pp_elifndef:
      Open.back() = Open.back() == Taken ? Dropped : Either;
      readTest(Line);
      break;
    case scan::pp_else:
      if (Open.back() != Either)
        Open.back() = Open.back() == Taken ? Dropped : Taken;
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
  Directives Found;
  /// The conditionals around the current line, after one entry for the file.
  SmallVector<Branch> Open = {Taken};
  int Braces = 0;
};

} // namespace

Directives directivesIn(StringRef Text) { return DirectiveReader(Text).run(); }

} // namespace cudatidy
