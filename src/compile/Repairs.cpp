#include "compile/Repairs.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace cudatidy {
namespace {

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

  std::optional<Repair> insert(StringRef Word) const {
    if (File.empty())
      return std::nullopt;
    return Repair{File.str(), Offset, 0, Word.str()};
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

/// `half2 sum; sum = {};` may mean two of its assignments. nvcc takes that from
/// the class itself, as in `sum = __half2{}`.
std::optional<Repair> nameAssignedClass(const Diagnostic &Error) {
  if (Error.getNumRanges() != 2 ||
      Error.getArgKind(1) != DiagnosticsEngine::ak_qualtype)
    return std::nullopt;
  const SourceManager &Sources = Error.getSourceManager();
  const Spelling Braces(Error.getRange(1).getBegin(), Sources);
  const CXXRecordDecl *Class =
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      QualType::getFromOpaquePtr(reinterpret_cast<void *>(Error.getRawArg(1)))
          ->getAsCXXRecordDecl();
  if (!Class || !Class->getIdentifier() || !Braces.After.starts_with("{"))
    return std::nullopt;
  return Braces.insert(Class->getName());
}

/// `template <int N> void convert<float>(...)` is one more overload to nvcc.
std::optional<Repair> dropArguments(const Diagnostic &Error) {
  if (Error.getNumRanges() == 0)
    return std::nullopt;
  const SourceManager &Sources = Error.getSourceManager();
  const Spelling First(Error.getRange(0).getBegin(), Sources),
      Last(Error.getRange(0).getEnd(), Sources);
  if (First.File.empty() || First.File != Last.File)
    return std::nullopt;
  return Repair{First.File.str(), First.Offset, Last.Offset + 1 - First.Offset,
                ""};
}

/// The last `constexpr` in the text before a place.
std::optional<Repair> dropLastConstexpr(const Spelling &At, StringRef Before) {
  constexpr StringRef Keyword = "constexpr";
  const size_t Start = Before.rfind(Keyword);
  if (At.File.empty() || Start == StringRef::npos ||
      Before.substr(Start).contains(';'))
    return std::nullopt;
  return Repair{At.File.str(), static_cast<unsigned>(Start), Keyword.size(),
                ""};
}

/// To nvcc, an instance of a constexpr function that has a std::vector among
/// its locals is just not constexpr.
std::optional<Repair> dropConstexprOfFunction(const Spelling &Local) {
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
      return dropLastConstexpr(Local, Text);
  }
  return std::nullopt;
}

/// nvcc takes `if constexpr (this->STATIC_MEMBER)`, as C++23 does.
std::optional<Repair> dropThis(const Spelling &Condition) {
  constexpr StringRef This = "this->";
  const size_t Start = Condition.After.find(This);
  if (Condition.File.empty() || Start > Condition.After.find_first_of("{;"))
    return std::nullopt;
  return Repair{Condition.File.str(),
                static_cast<unsigned>(Condition.Offset + Start), This.size(),
                ""};
}

/// nvcc takes `constexpr int n = reference.STATIC_MEMBER`, as C++23 does.
std::optional<Repair> dropConstexpr(const Spelling &Name) {
  const StringRef Value = Name.After.split(';').first;
  if (!Value.contains('.') && !Value.contains("->"))
    return std::nullopt;
  return dropLastConstexpr(Name, Name.Before);
}

/// nvcc does not look at the body of a template that is never used, which may
/// then call an intrinsic of a later architecture. A kernel is not left out, as
/// that would pass for clean.
std::optional<Repair> delayTemplate(const Spelling &Name) {
  const size_t Start = Name.Before.rfind("template");
  const StringRef Head = Name.Before.substr(Start);
  if (Name.File.empty() || Start == StringRef::npos ||
      Head.count('{') <= Head.count('}') ||
      Head.contains_insensitive("global") ||
      !Name.After
           .drop_while([](char C) { return isAsciiIdentifierContinue(C); })
           .starts_with("("))
    return std::nullopt;
  return Repair{Name.File.str(), static_cast<unsigned>(Start),
                static_cast<unsigned>(Head.size()), "template"};
}

/// Clang took the `<` of `p.run<B>(x)` for less-than.
std::optional<Repair> markMemberTemplate(Spelling At) {
  if (At.After.starts_with("operator()<"))
    return At.insert("template");
  const size_t Less = At.After.find_first_of("<(,;");
  const size_t Name = At.After.take_front(Less).find_last_of(".>") + 1;
  if (!At.After.substr(Less).starts_with("<"))
    return std::nullopt;
  At.Offset += Name;
  return At.insert("template");
}

} // namespace

std::optional<Repair> repairFor(const Diagnostic &Error) {
  if (!Error.hasSourceManager() || Error.getLocation().isInvalid())
    return std::nullopt;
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
    return std::nullopt;
  case diag::err_bound_member_function:
    return markMemberTemplate(At);
  case diag::err_undeclared_var_use:
  case diag::err_undeclared_var_use_suggest:
    return delayTemplate(At);
  case diag::err_constexpr_var_requires_const_init:
    return dropConstexpr(At);
  case diag::err_constexpr_local_var_non_literal_type:
    return dropConstexprOfFunction(At);
  case diag::err_constexpr_if_condition_expression_is_not_constant:
    return dropThis(At);
  case diag::err_found_in_dependent_base:
    return At.insert("this");
  case diag::err_typename_missing:
    return At.insert("typename");
  case diag::err_expected_expression: // k<<<blocks, {32, 4}>>>()
    if (At.After.starts_with("{") &&
        At.Before.substr(At.Before.rfind(';') + 1).contains("<<<"))
      return At.insert("dim3");
    return std::nullopt;
  case diag::err_ovl_ambiguous_oper_binary:
    return nameAssignedClass(Error);
  case diag::err_function_template_partial_spec:
    return dropArguments(Error);
  default:
    return std::nullopt;
  }
}

void applyRepairs(ArrayRef<Repair> Repairs, Preprocessor &PP) {
  if (Repairs.empty())
    return;
  // The watcher is shown the very token that the parser is about to get, once.
  PP.setTokenWatcher(
      [Repairs, &PP, IsDelaying = false](const Token &Seen) mutable {
        if (Seen.isAnnotation() || Seen.is(tok::eof))
          return;
        const Spelling At(Seen.getLocation(), PP.getSourceManager());
        const auto *Found = llvm::find_if(Repairs, [&](const Repair &Each) {
          return At.Offset - Each.Offset < std::max(Each.Length, 1U) &&
                 At.File == Each.File;
        });
        const bool Delays =
            Found != Repairs.end() && Found->Length && !Found->Word.empty();
        if (Delays != std::exchange(IsDelaying, Delays))
          const_cast<LangOptions &>(PP.getLangOpts()).DelayedTemplateParsing =
              Delays;
        if (Found == Repairs.end() || Delays)
          return;
        Token &Next = const_cast<Token &>(Seen);
        if (Found->Word.empty()) {
          PP.Lex(Next);
          return;
        }
        PP.EnterToken(Next, /*IsReinject=*/true);
        if (Found->Word == "this") {
          Token Arrow = Next;
          Arrow.setIdentifierInfo(nullptr);
          Arrow.setKind(tok::arrow);
          PP.EnterToken(Arrow, /*IsReinject=*/true);
        }
        IdentifierInfo *Word = PP.getIdentifierInfo(Found->Word);
        Next.setIdentifierInfo(Word);
        Next.setKind(Word->getTokenID());
      });
}

} // namespace cudatidy
