#include "compile/Repairs.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace cudatidy {
namespace {

using Repairs = std::vector<Repair>;

/// A place in the text of a file, also for a token that a macro yields.
struct Spelling {
  Spelling(SourceLocation Where, const SourceManager &Sources) {
    const auto [Id, At] = Sources.getDecomposedSpellingLoc(Where);
    if (const OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(Id))
      File = Entry->getName();
    Offset = At;
    Before = Sources.getBufferData(Id).take_front(At);
    After = Sources.getBufferData(Id).substr(At);
  }

  Repairs replace(size_t Start, size_t Length, StringRef Words) const {
    if (File.empty())
      return {};
    return {{File.str(), static_cast<unsigned>(Start),
             static_cast<unsigned>(Length), Words.str()}};
  }
  Repairs insert(StringRef Words) const { return replace(Offset, 0, Words); }

  /// Replaces the last Keyword in Text, which is a front part of the file,
  /// unless that belongs to an earlier statement.
  Repairs replaceLast(StringRef Text, StringRef Keyword,
                      StringRef Words = "") const {
    const size_t Start = Text.rfind(Keyword);
    return Start == StringRef::npos || Text.substr(Start).contains(';')
               ? Repairs()
               : replace(Start, Keyword.size(), Words);
  }

  StringRef word() const {
    return After.take_while(
        [](char C) { return isAsciiIdentifierContinue(C); });
  }

  /// The offset of the token that closes the next Open one, or 0.
  unsigned closing(tok::TokenKind Open, tok::TokenKind Close) const {
    LangOptions Language;
    Language.CPlusPlus = Language.CPlusPlus11 = Language.LineComment = true;
    Lexer Tokens(SourceLocation(), Language, After.begin(), After.begin(),
                 After.end());
    int Depth = 0;
    for (Token Next; Tokens.LexFromRawLexer(Next), Next.isNot(tok::eof);)
      if (Depth += Next.is(Open); Next.is(Close) && --Depth == 0)
        return Offset + Tokens.getCurrentBufferOffset() - 1;
    return 0;
  }

  /// From the start of `A<T>::B::run<N>(x)` to its `run`.
  Spelling lastName() const {
    Spelling Name = *this;
    int Depth = 0;
    for (StringRef Rest = After; !Rest.empty() && Rest.front() != ';';) {
      if (Depth == 0 && Rest.consume_front("::")) {
        Name.After = Rest = Rest.ltrim();
        continue;
      }
      Depth += static_cast<int>(Rest.front() == '<') -
               static_cast<int>(Rest.front() == '>');
      if (Depth == 0 && StringRef("(),=").contains(Rest.front()))
        break;
      Rest = Rest.drop_front();
    }
    Name.Offset += After.size() - Name.After.size();
    return Name;
  }

  StringRef File, Before, After;
  unsigned Offset;
};

template <class T>
const T *argumentOf(const Diagnostic &Error, unsigned Index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const T *>(Error.getRawArg(Index));
}

/// `half2 sum; sum = {};` may mean two of its assignments. nvcc takes that from
/// the class itself, as in `sum = __half2{}`.
Repairs nameAssignedClass(const Diagnostic &Error) {
  if (Error.getNumRanges() != 2 ||
      Error.getArgKind(1) != DiagnosticsEngine::ak_qualtype)
    return {};
  const SourceManager &Sources = Error.getSourceManager();
  const Spelling Braces(Error.getRange(1).getBegin(), Sources);
  const CXXRecordDecl *Class =
      QualType::getFromOpaquePtr(argumentOf<void>(Error, 1))
          ->getAsCXXRecordDecl();
  if (!Class || !Class->getIdentifier() || !Braces.After.starts_with("{"))
    return {};
  return Braces.insert(Class->getName());
}

/// `template <int N> void convert<float>(...)` is one more overload to nvcc.
Repairs dropArguments(const Diagnostic &Error) {
  if (Error.getNumRanges() == 0)
    return {};
  const SourceManager &Sources = Error.getSourceManager();
  const Spelling First(Error.getRange(0).getBegin(), Sources),
      Last(Error.getRange(0).getEnd(), Sources);
  if (First.File.empty() || First.File != Last.File)
    return {};
  return First.replace(First.Offset, Last.Offset + 1 - First.Offset, "");
}

/// To nvcc, an instance of a constexpr function that has a std::vector among
/// its locals is just not constexpr.
Repairs dropConstexprOfFunction(const Spelling &Local) {
  int Depth = 0;
  for (StringRef Text = Local.Before; !Text.empty(); Text = Text.drop_back()) {
    Depth += static_cast<int>(Text.back() == '}') -
             static_cast<int>(Text.back() == '{');
    if (Depth >= 0)
      continue;
    Depth = 0;
    const StringRef Head =
        Text.drop_back().substr(Text.drop_back().find_last_of("{};") + 1);
    if (Head.contains("constexpr") && !Head.contains("if constexpr"))
      return Local.replaceLast(Text, "constexpr");
  }
  return {};
}

/// nvcc takes `if constexpr (this->STATIC_MEMBER)`, as C++23 does.
Repairs dropThis(const Spelling &Condition) {
  constexpr StringRef This = "this->";
  const size_t Start = Condition.After.find(This);
  return Start < Condition.After.find_first_of("{;")
             ? Condition.replace(Condition.Offset + Start, This.size(), "")
             : Repairs();
}

/// nvcc takes `constexpr int n = reference.STATIC_MEMBER`, as C++23 does.
Repairs dropConstexpr(const Spelling &Name) {
  const StringRef Value = Name.After.split(';').first;
  if (!Value.contains('.') && !Value.contains("->"))
    return {};
  return Name.replaceLast(Name.Before, "constexpr");
}

/// nvcc takes `float cells[traits.SIZE]` with a reference parameter, as C++23
/// does. The note is at the parameter.
Repairs nameClassOfParameter(const Diagnostic &Note, const Spelling &At) {
  if (Note.getArgKind(0) != DiagnosticsEngine::ak_nameddecl)
    return {};
  const auto *Parameter = dyn_cast<ValueDecl>(argumentOf<NamedDecl>(Note, 0));
  const CXXRecordDecl *Class =
      Parameter
          ? Parameter->getType().getNonReferenceType()->getAsCXXRecordDecl()
          : nullptr;
  Spelling Member = At;
  Member.After = At.After.drop_front(At.word().size());
  if (!Class || !Member.After.consume_front(".") ||
      llvm::any_of(Class->fields(), [&](const FieldDecl *Each) {
        return Each->getName() == Member.word();
      }))
    return {};
  return At.replace(
      At.Offset, At.word().size() + 1,
      (":: __cuda_tidy :: plain < decltype ( " + At.word() + " ) > ::").str());
}

/// In `void clear(int words = words)`, nvcc looks past the parameter.
Repairs qualifyDefault(const Spelling &Name, const DeclContext *Around) {
  while (Around && !Around->isRecord() && !Around->isFileContext())
    Around = Around->getParent();
  const auto *Owner = dyn_cast_or_null<NamedDecl>(Around);
  return Name.insert(((Owner ? Owner->getName() : "") + " ::").str());
}

/// To nvcc, `template <int N> void tiles::f(...) {...}` adds an overload to the
/// namespace, if it matches none there.
Repairs defineInNamespace(const Diagnostic &Error, const Spelling &Name) {
  size_t Qualifier = Name.Offset;
  while (Qualifier > 0 &&
         (Name.Before[Qualifier - 1] == ':' ||
          isAsciiIdentifierContinue(Name.Before[Qualifier - 1])))
    --Qualifier;
  const unsigned End = Name.closing(tok::l_brace, tok::r_brace);
  if (Error.getArgKind(1) != DiagnosticsEngine::ak_declcontext ||
      !argumentOf<DeclContext>(Error, 1)->isNamespace() || End == 0)
    return {};
  SmallVector<StringRef> Spaces;
  Name.Before.substr(Qualifier).split(Spaces, "::", -1, /*KeepEmpty=*/false);
  Repairs All = Name.replaceLast(Name.Before, "template",
                                 "namespace " + llvm::join(Spaces, " :: ") +
                                     " { template");
  if (All.empty())
    return {};
  llvm::append_range(All, Name.replace(Qualifier, Name.Offset - Qualifier, ""));
  llvm::append_range(All, Name.replace(End, 0, "}"));
  return All;
}

/// nvcc only warns of `(int)pointer`. An integer of the pointer's size goes
/// between the two.
Repairs castThroughInteger(const Spelling &Cast) {
  constexpr StringRef Named = "reinterpret_cast<";
  if (const unsigned End = Cast.closing(tok::l_paren, tok::r_paren);
      Cast.After.starts_with("(") && End != 0)
    return Cast.replace(End, 0, ") ( unsigned long");
  if (!Cast.After.starts_with(Named))
    return {};
  Repairs All = Cast.replace(Cast.Offset, Named.size(), "(");
  llvm::append_range(All, Cast.replace(Cast.closing(tok::less, tok::greater), 1,
                                       ") ( unsigned long )"));
  return All;
}

/// Casts the first operand of an error that Fits.
Repairs castOperand(const Diagnostic &Error, StringRef Cast,
                    bool (*Fits)(const Spelling &)) {
  for (const CharSourceRange &Range : Error.getRanges())
    if (const Spelling Operand(Range.getBegin(), Error.getSourceManager());
        Fits(Operand))
      return Operand.insert(Cast);
  return {};
}

/// Clang took the `<` of `p.run<B>(x)` for less-than.
Repairs markMemberTemplate(Spelling At) {
  if (At.After.starts_with("operator()<"))
    return At.insert("template");
  const size_t Less = At.After.find_first_of("<(,;");
  const size_t Name = At.After.take_front(Less).find_last_of(".>") + 1;
  if (!At.After.substr(Less).starts_with("<"))
    return {};
  At.Offset += Name;
  return At.insert("template");
}

} // namespace

Repairs repairsFor(const Diagnostic &Error, const DeclContext *Around) {
  if (!Error.hasSourceManager() || Error.getLocation().isInvalid())
    return {};
  const SourceManager &Sources = Error.getSourceManager();
  const Spelling At(Error.getLocation(), Sources);
  switch (Error.getID()) {
  case diag::err_template_kw_missing:
    return At.lastName().insert("template");
  case diag::err_ovl_unresolvable: // Clang took the `<` of `A<T>::run<B>(x)`
                                   // for less-than.
    if (const Spelling Name = At.lastName();
        Name.Offset != At.Offset && Name.After.split('(').first.contains('<'))
      return Name.insert("template");
    return At.Before.ends_with(".") || At.Before.ends_with("->")
               ? markMemberTemplate(At)
               : Repairs();
  case diag::err_bound_member_function:
    return markMemberTemplate(At);
  case diag::note_constexpr_function_param_value_unknown:
    return nameClassOfParameter(Error, At);
  case diag::err_param_default_argument_references_param:
    return qualifyDefault(At, Around);
  case diag::err_member_decl_does_not_match:
    return defineInNamespace(Error, At);
  case diag::err_tag_reference_non_tag: // `class T::Alias`
    return At.replaceLast(
        At.Before,
        At.Before.rfind("class") + 1 > At.Before.rfind("struct") + 1 ? "class"
                                                                     : "struct",
        "typename");
  case diag::err_cuda_ovl_target: // A header declares the barrier for an IDE.
    return At.word() == "__syncthreads"
               ? At.replace(At.Offset, At.word().size(), "__cuda_tidy_again")
               : Repairs();
  case diag::err_bad_reinterpret_cast_small_int:
    return castThroughInteger(At);
  case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    return castOperand(Error, "( void * )", [](const Spelling &Operand) {
      return Operand.word() == "0";
    });
  case diag::err_typecheck_pointer_arith_void_type:
    return At.After.drop_front().starts_with("=")
               ? Repairs()
               : castOperand(Error, "( char * )",
                             [](const Spelling &) { return true; });
  case diag::err_constexpr_var_requires_const_init:
    return dropConstexpr(At);
  case diag::err_constexpr_local_var_non_literal_type:
    return dropConstexprOfFunction(At);
  case diag::err_constexpr_if_condition_expression_is_not_constant:
    return dropThis(At);
  case diag::err_found_in_dependent_base:
    return At.insert("this ->");
  case diag::err_typename_missing:
    return At.insert("typename");
  case diag::err_expected_expression: // k<<<blocks, {32, 4}>>>()
    if (At.After.starts_with("{") &&
        At.Before.substr(At.Before.rfind(';') + 1).contains("<<<"))
      return At.insert("dim3");
    return {};
  case diag::err_ovl_ambiguous_oper_binary:
    return nameAssignedClass(Error);
  case diag::err_function_template_partial_spec:
    return dropArguments(Error);
  default:
    return {};
  }
}

/// Makes a token another one, at the same place.
static Token respelt(Token Model, StringRef Text, Preprocessor &PP) {
  static const llvm::StringMap<tok::TokenKind> Punctuators = {
#define PUNCTUATOR(Kind, Spelt) {Spelt, tok::Kind},
#include "clang/Basic/TokenKinds.def"
  };
  IdentifierInfo *Word =
      Punctuators.contains(Text) ? nullptr : PP.getIdentifierInfo(Text);
  Model.setKind(Word ? Word->getTokenID() : Punctuators.lookup(Text));
  Model.setIdentifierInfo(Word);
  return Model;
}

void applyRepairs(ArrayRef<Repair> All, Preprocessor &PP) {
  if (All.empty())
    return;
  // The watcher is shown the very token that the parser is about to get, once.
  PP.setTokenWatcher([All, &PP](const Token &Seen) {
    if (Seen.isAnnotation() || Seen.is(tok::eof))
      return;
    const Spelling At(Seen.getLocation(), PP.getSourceManager());
    const auto *Found = llvm::find_if(All, [&](const Repair &Each) {
      return At.Offset - Each.Offset < std::max(Each.Length, 1U) &&
             At.File == Each.File;
    });
    if (Found == All.end())
      return;
    SmallVector<Token> Tokens;
    for (const StringRef Text : llvm::split(Found->Word, ' '))
      if (!Text.empty() && At.Offset == Found->Offset)
        Tokens.push_back(respelt(Seen, Text, PP));
    if (Found->Length == 0)
      Tokens.push_back(Seen);
    // A tentative parse has stored the token already, to read it again.
    if (PP.IsPreviousCachedToken(Seen))
      PP.ReplacePreviousCachedToken(ArrayRef(Tokens).take_front());
    Token &Next = const_cast<Token &>(Seen);
    if (Tokens.empty())
      return PP.Lex(Next);
    Next = Tokens.front();
    PP.EnterTokenStream(
        ArrayRef(Tokens).drop_front().copy(PP.getPreprocessorAllocator()),
        /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
  });
}

} // namespace cudatidy
