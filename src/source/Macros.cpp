#include "source/Macros.h"

#include "clang/AST/ASTContext.h"
#include "clang/Lex/Preprocessor.h"

namespace cudatidy {

void MacroTexts::scanFileOf(SourceLocation Where) {
  const SourceManager &Sources = Context.getSourceManager();
  if (Where.isInvalid() || Sources.isInSystemHeader(Where))
    return;
  const FileID File = Sources.getFileID(Where);
  if (!Scanned.insert(File).second)
    return;
  const std::vector<RawToken> Tokens = rawTokens(
      {Sources.getLocForStartOfFile(File), Sources.getLocForEndOfFile(File)},
      Context);
  for (size_t I = 0; I + 2 < Tokens.size(); ++I) {
    if (Tokens[I].Kind != tok::hash || Tokens[I + 1].Text != "define")
      continue;
    const StringRef Name = Tokens[I + 2].Text;
    const ArrayRef<RawToken> Rest =
        ArrayRef(Tokens).drop_front(I + 3).take_until(
            [](const RawToken &T) { return T.StartsLine; });
    const ArrayRef<RawToken> Parameters =
        *Name.end() != '(' ? ArrayRef<RawToken>()
                           : Rest.take_until([](const RawToken &T) {
                               return T.Kind == tok::r_paren;
                             });
    Definitions[Name].push_back(
        {Parameters.vec(), Rest.drop_front(Parameters.size()).vec()});
  }
}

std::vector<MacroTexts::Definition> MacroTexts::definitionsOf(StringRef Name) {
  if (const MacroInfo *Active =
          PP ? PP->getMacroInfo(PP->getIdentifierInfo(Name)) : nullptr)
    scanFileOf(Active->getDefinitionLoc());
  return Definitions.lookup(Name);
}

/// Whether a body has an assignment, or a call that is not a load like __ldg.
static bool mayWrite(ArrayRef<RawToken> Body) {
  for (const auto [At, Token] : llvm::enumerate(Body)) {
    const StringRef Text = Token.Text;
    const bool IsCall = Token.Kind == tok::raw_identifier &&
                        At + 1 < Body.size() &&
                        Body[At + 1].Kind == tok::l_paren;
    if (IsCall ? !Text.starts_with("__ld") &&
                     !llvm::is_contained(
                         {"sizeof", "if", "while", "assert", "printf"}, Text)
               : Text == "++" || Text == "--" ||
                     (Text.ends_with("=") &&
                      !llvm::is_contained({"==", "!=", "<=", ">="}, Text)))
      return true;
  }
  return false;
}

Expansion MacroTexts::expansionOf(const RawToken &Use) {
  scanFileOf(Use.Where);
  Expansion Result;
  llvm::SmallSetVector<StringRef, 4> Macros;
  Macros.insert(Use.Text);
  for (size_t I = 0; I < Macros.size(); ++I) {
    const std::vector<Definition> All = definitionsOf(Macros[I]);
    for (const Definition &Each : All) {
      Result.MayWriteElsewhere |= All.size() > 1 && mayWrite(Each.Body);
      for (const auto [At, Token] : llvm::enumerate(Each.Body)) {
        const StringRef Text = Token.Text;
        if (Token.Kind != tok::raw_identifier || isMemberName(Each.Body, At) ||
            llvm::any_of(Each.Parameters,
                         [&](const RawToken &P) { return P.Text == Text; }))
          continue;
        Result.Names.push_back(Token);
        Macros.insert(Text);
      }
    }
  }
  return Result;
}

} // namespace cudatidy
