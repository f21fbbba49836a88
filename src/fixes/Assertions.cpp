#include "fixes/Assertions.h"

#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/MapVector.h"

namespace cudatidy {

static const MacroInfo *macroAt(StringRef Name, SourceLocation Where,
                                Preprocessor &PP) {
  return PP.getMacroDefinitionAtLoc(PP.getIdentifierInfo(Name), Where)
      .getMacroInfo();
}

static Fix insertCall(StringRef Macro, const Stmt &Before,
                      const FunctionDecl &In, StringRef Condition) {
  const ASTContext &Context = In.getASTContext();
  const SourceLocation Where = placeBefore(
      Before, rawTokens(In.getBody()->getSourceRange(), Context), Context);
  if (Where.isInvalid())
    return {};
  return {
      insertBefore(Where, {(Macro + "(" + Condition + ");").str()}, Context)};
}

/// Where the first line of a file's code begins, or the one after its include
/// guard.
static SourceLocation topOf(FileID File, const SourceManager &Sources) {
  const StringRef Text = Sources.getBufferData(File);
  const std::vector<RawToken> All = rawTokens(Text);
  ArrayRef<RawToken> Rest = All;
  const auto Skips = [&](StringRef First, StringRef Second = "") {
    if (Rest.size() < 4 || Rest[0].Kind != tok::hash || Rest[1].Text != First ||
        !Rest[3].StartsLine || !(Second.empty() || Rest[2].Text == Second))
      return false;
    Rest = Rest.drop_front(3);
    return true;
  };
  if (!Skips("pragma", "once") && Skips("ifndef") &&
      !Skips("define", All[2].Text))
    Rest = All;
  return Sources.getComposedLoc(File, Rest.front().Text.data() - Text.data());
}

FixItHint insertInclude(StringRef Header, SourceLocation Where,
                        const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  return insertBefore(topOf(Sources.getFileID(Where), Sources),
                      {("#include " + Header).str()}, Context);
}

Fix insertAssertion(const Stmt &Before, const FunctionDecl &In,
                    StringRef Condition, Preprocessor &PP) {
  Fix Edits = insertCall("assert", Before, In, Condition);
  if (Edits.empty())
    return Edits;
  const SourceManager &Sources = PP.getSourceManager();
  const SourceLocation Where = Edits.front().RemoveRange.getBegin();
  // The toolkit's headers may bring the macro, and do not promise to. NVRTC has
  // it built in.
  if (const StringRef Text = Sources.getBufferData(Sources.getFileID(Where));
      !PP.isMacroDefined("__CUDACC_RTC__") && !Text.contains("<cassert>") &&
      !Text.contains("<assert.h>") &&
      !(Text.contains("assert(") && macroAt("assert", Where, PP)))
    Edits.push_back(insertInclude("<cassert>", Where, In.getASTContext()));
  return Edits;
}

/// Whether a statement ends the program or throws.
static bool fails(const Stmt &S) {
  const auto *Call = dyn_cast<CallExpr>(&S);
  return isa<CXXThrowExpr>(S) || (Call && Call->getDirectCallee() &&
                                  Call->getDirectCallee()->isNoReturn());
}

/// Whether a macro's call has one argument, which compares two values.
static bool testsCondition(ArrayRef<RawToken> Call) {
  int Depth = 0;
  bool Compares = false;
  for (const RawToken &Each : Call) {
    Depth += int{Each.Kind == tok::l_paren} - int{Each.Kind == tok::r_paren};
    if (Depth == 1 && Each.Kind == tok::comma)
      break;
    Compares |=
        Depth == 1 && llvm::is_contained({tok::equalequal, tok::exclaimequal,
                                          tok::lessequal, tok::greaterequal},
                                         Each.Kind);
  }
  return Compares;
}

/// The macro that the functions of a file most often fail by, if a condition is
/// false.
static StringRef usualCheck(const FunctionDecl &In, SourceLocation Where,
                            Preprocessor &PP) {
  const SourceManager &Sources = PP.getSourceManager();
  llvm::MapVector<StringRef, unsigned> Counts;
  const auto Count = [&](const FunctionDecl &Function) {
    forEach<Expr>(Function.getBody(), [&](const Expr &E) {
      if (!fails(E) || !E.getBeginLoc().isMacroID())
        return;
      const std::vector<RawToken> Call =
          rawTokens(Sources.getExpansionRange(E.getBeginLoc()).getAsRange(),
                    In.getASTContext());
      const MacroInfo *Macro =
          testsCondition(Call) ? macroAt(Call[0].Text, Where, PP) : nullptr;
      if (Macro && Macro->getNumParams() - Macro->isVariadic() <= 1)
        Counts[Call[0].Text] += &Function == &In ? 100 : 1;
    });
  };
  Count(In);
  for (const Decl *Each : In.getLexicalDeclContext()->noload_decls())
    if (const FunctionDecl *Other = Each->getAsFunction();
        Other && Other->doesThisDeclarationHaveABody() &&
        Sources.isWrittenInSameFile(Other->getLocation(), Where))
      Count(*Other);
  if (!Counts.empty())
    return llvm::max_element(Counts, llvm::less_second())->first;
  return macroAt("TORCH_CHECK", Where, PP) ? "TORCH_CHECK" : "assert";
}

Fix insertCheck(const Stmt &Before, const FunctionDecl &In, StringRef Condition,
                Preprocessor &PP) {
  const StringRef Macro = usualCheck(
      In, PP.getSourceManager().getExpansionLoc(Before.getBeginLoc()), PP);
  return Macro == "assert" ? insertAssertion(Before, In, Condition, PP)
                           : insertCall(Macro, Before, In, Condition);
}

} // namespace cudatidy
