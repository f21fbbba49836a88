#include "parse/Cures.h"
#include "source/Text.h"
#include "clang/Basic/DiagnosticLex.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace cudatidy {

/// A name in capitals that is neither defined nor the compiler's.
static bool isUndefinedMacro(StringRef Name, Preprocessor &PP) {
  return Name.size() > 1 && !Name.starts_with("__") &&
         llvm::none_of(Name, llvm::isLower) && !PP.isMacroDefined(Name);
}

/// The first such name in the innermost #if, with its #elif lines, that has
/// one.
static StringRef undefinedInTestsAround(SourceLocation Where,
                                        Preprocessor &PP) {
  const SourceManager &Sources = PP.getSourceManager();
  const auto [File, Offset] = Sources.getDecomposedExpansionLoc(Where);
  const StringRef Text = Sources.getBufferData(File);
  const std::vector<RawToken> Tokens = rawTokens(Text);
  SmallVector<StringRef> Open;
  for (size_t I = 0;
       I < Tokens.size() && Tokens[I].Text.data() < Text.data() + Offset; ++I) {
    if (!beginsConditional(Tokens, I))
      continue;
    const StringRef Word = Tokens[++I].Text;
    if (Word.starts_with("if"))
      Open.emplace_back();
    else if (Word == "endif" && !Open.empty())
      Open.pop_back();
    for (; I + 1 < Tokens.size() && !Tokens[I + 1].StartsLine; ++I)
      if (const RawToken &Next = Tokens[I + 1];
          Word != "endif" && !Open.empty() && Open.back().empty() &&
          Next.Kind == tok::raw_identifier && isUndefinedMacro(Next.Text, PP))
        Open.back() = Next.Text;
  }
  llvm::erase(Open, "");
  return Open.empty() ? "" : Open.back();
}

std::string cureFor(const Diagnostic &Error, Preprocessor &PP) {
  const SourceManager &Sources = PP.getSourceManager();
  const SourceLocation Where = Error.getLocation();
  if (Error.getID() == diag::err_pp_file_not_found)
    return "; install or generate it, or name its folder with "
           "--extra-arg=-IFOLDER";
  if (Where.isInvalid())
    return "";
  StringRef Name;
  if (llvm::is_contained<unsigned>(
          {diag::err_undeclared_var_use, diag::err_undeclared_var_use_suggest,
           diag::err_unknown_typename, diag::err_unknown_typename_suggest,
           diag::err_missing_type_specifier},
          Error.getID())) {
    const auto [File, Offset] = Sources.getDecomposedSpellingLoc(Where);
    Name = Sources.getBufferData(File).substr(Offset).take_while(
        [](char C) { return isAsciiIdentifierContinue(C); });
  }
  if (isUndefinedMacro(Name, PP))
    return ("; if the build defines it, add --extra-arg=-D" + Name + "=VALUE")
        .str();
  Name =
      Sources.isInSystemHeader(Where) ? "" : undefinedInTestsAround(Where, PP);
  return Name.empty()
             ? ""
             : ("; this is under a test of " + Name +
                ", so if the build defines that, add --extra-arg=-D" + Name)
                   .str();
}

} // namespace cudatidy
