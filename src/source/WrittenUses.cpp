#include "source/WrittenUses.h"

#include "cuda/Spaces.h"
#include "source/Walk.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {

WrittenUses::WrittenUses(const FunctionDecl &Written, Index &Functions,
                         bool EditsCopies)
    : Written(Written), Own(Written, EditsCopies),
      IsBroken(Functions.outline(Written).has(Outline::Broken)),
      Tokens(rawTokens(Written.getSourceRange(), Written.getASTContext())) {
  for (const FunctionDecl *Instance : Functions.instances(Written)) {
    IsBroken |= Functions.outline(*Instance).has(Outline::Broken);
    if (Instance != &Written)
      Instances.emplace_back(Instance,
                             std::make_unique<Uses>(*Instance, EditsCopies));
  }
  forEachVariable(Written.getBody(),
                  [&](const VarDecl &Local, const DeclStmt &) {
                    Locals[nameOf(Local)].push_back(&Local);
                  });
  indexText(Functions.macros());
}

void WrittenUses::indexText(MacroTexts &Macros) {
  for (size_t I = 0; I < Tokens.size(); ++I)
    if (Tokens[I].Kind == tok::raw_identifier && !isMemberName(Tokens, I))
      Spellings[Tokens[I].Text].push_back(I);
  for (const auto &[Name, Indices] : Spellings) {
    const Expansion Expanded = Macros.expansionOf(Tokens[Indices.front()]);
    for (const size_t At : Indices) {
      for (const RawToken &Inner : Expanded.Names)
        InMacros[Inner.Text].emplace_back(Inner.Where, Tokens[At].Where);
      int Depth = 0;
      for (size_t I = At + 1; Expanded.MayWriteElsewhere && I < Tokens.size();
           ++I) {
        Depth +=
            (Tokens[I].Kind == tok::l_paren) - (Tokens[I].Kind == tok::r_paren);
        if (Depth <= 0)
          break;
        Exposed.insert(I);
      }
    }
  }
}

ArrayRef<size_t> WrittenUses::spellings(StringRef Name) const {
  const auto Found = Spellings.find(Name);
  return Found == Spellings.end() ? ArrayRef<size_t>()
                                  : ArrayRef(Found->second);
}

/// Whether the name at an index is only marked as used, as in `(void)name` or
/// `MARK_UNUSED(other, name)`.
static bool isMarkedUnused(ArrayRef<RawToken> Tokens, size_t At) {
  if (At < 3 || At + 1 >= Tokens.size())
    return false;
  if (Tokens[At - 1].Kind == tok::r_paren)
    return Tokens[At - 2].Text == "void" && Tokens[At + 1].Kind == tok::semi;
  if (Tokens[At + 1].Kind != tok::comma && Tokens[At + 1].Kind != tok::r_paren)
    return false;
  while (At > 3 && Tokens[At - 1].Kind == tok::comma &&
         Tokens[At - 2].Kind == tok::raw_identifier)
    At -= 2;
  return Tokens[At - 1].Kind == tok::l_paren &&
         Tokens[At - 2].Text.contains_insensitive("unused");
}

/// Whether the name at an index is plainly read, as in `sum += name[i]`.
static bool isSurelyRead(ArrayRef<RawToken> Tokens, size_t At) {
  static const llvm::StringSet<> Before = {
      "+=", "-=", "*=", "/=", "+", "-", "/", "<", ">", "<=", ">=", "==", "!="};
  static const llvm::StringSet<> After = {";", ")",  "+",  "-",  "*",  "/", "<",
                                          ">", "<=", ">=", "==", "!=", "?"};
  if (At < 2 || At + 1 >= Tokens.size() || Tokens[At + 1].Kind != tok::l_square)
    return false;
  const bool IsAssignedFrom =
      Tokens[At - 1].Kind == tok::equal &&
      (Tokens[At - 2].Kind == tok::r_square ||
       (At > 2 && !Tokens[At - 3].Text.starts_with("&")));
  int Depth = 0;
  size_t End = At + 1;
  do
    Depth += (Tokens[End].Kind == tok::l_square) -
             (Tokens[End].Kind == tok::r_square);
  while (++End < Tokens.size() && Depth > 0);
  return End < Tokens.size() && After.contains(Tokens[End].Text) &&
         (IsAssignedFrom || Before.contains(Tokens[At - 1].Text));
}

bool WrittenUses::hasUnseenUse(const VarDecl &Variable,
                               ConstTarget Target) const {
  const SourceManager &Sources = Written.getASTContext().getSourceManager();
  llvm::DenseSet<SourceLocation> Seen;
  for (const DeclRefExpr *Reference : Own.references(Variable)) {
    Seen.insert(Sources.getSpellingLoc(Reference->getLocation()));
    Seen.insert(Sources.getExpansionLoc(Reference->getLocation()));
  }
  for (const auto &[Spelt, Used] : InMacros.lookup(nameOf(Variable)))
    if (!Seen.contains(Spelt) || !Seen.contains(Used))
      return true;
  const bool IsScalar = Target == ConstTarget::Pointee &&
                        Variable.getType()->isPointerType() &&
                        !Variable.getType()->getPointeeType()->isArrayType();
  // Another variable of the same name, as two loops may each have a `row`.
  llvm::DenseSet<SourceLocation> Others;
  for (const VarDecl *Other : Locals.lookup(nameOf(Variable))) {
    if (Other == &Variable)
      continue;
    Others.insert(Other->getLocation());
    for (const DeclRefExpr *Reference : Own.references(*Other))
      Others.insert(Reference->getLocation());
  }
  bool IsInScope = false;
  for (const size_t I : spellings(nameOf(Variable))) {
    if (IsInScope && (!Seen.contains(Tokens[I].Where) || Exposed.contains(I)) &&
        !Others.contains(Tokens[I].Where) && !isMarkedUnused(Tokens, I) &&
        !(IsScalar && isSurelyRead(Tokens, I)))
      return true;
    IsInScope |=
        Tokens[I].Where == Sources.getSpellingLoc(Variable.getLocation());
  }
  return !IsInScope;
}

bool WrittenUses::decide(const VarDecl &Variable, ConstTarget Target) const {
  llvm::DenseSet<SourceLocation> Resolved;
  llvm::SmallSetVector<const VarDecl *, 2> Followers;
  for (const auto &[Instance, Its] : Instances) {
    const VarDecl *Same = counterpart(Variable, *Instance);
    if (!Same)
      continue;
    Its->takeCopies();
    if (!Its->onlyReads(*Same, Target))
      return false;
    for (const VarDecl *Copy : Its->takeCopies())
      for (const VarDecl *Local : Locals.lookup(nameOf(*Copy)))
        if (Local->getLocation() == Copy->getLocation())
          Followers.insert(Local);
    for (const DeclRefExpr *Reference : Its->references(*Same))
      Resolved.insert(Reference->getLocation());
  }
  Own.takeCopies();
  for (const DeclRefExpr *Reference : Own.references(Variable)) {
    const Uses::Verdict Use = Own.verdict(*Reference, Target);
    if (Use == Uses::NeedsMutable ||
        (Use == Uses::Unclear && !Resolved.contains(Reference->getLocation())))
      return false;
  }
  for (const VarDecl *Copy : Own.takeCopies())
    Followers.insert(Copy);
  for (const VarDecl *Copy : Followers) {
    const bool IsAuto = Copy->getType()->getContainedAutoType() != nullptr;
    if (IsAuto ? hasUnseenUse(*Copy, Target) : !couldBeConst(*Copy, Target))
      return false;
    if (!IsAuto)
      Copies[&Variable].push_back(Copy);
  }
  return !hasUnseenUse(Variable, Target);
}

bool WrittenUses::couldBeConst(const VarDecl &Variable,
                               ConstTarget Target) const {
  if (const auto [It, IsNew] = Known.try_emplace({&Variable, Target}); !IsNew)
    return It->second;
  const bool Result = !IsBroken && decide(Variable, Target);
  return Known[{&Variable, Target}] = Result;
}

} // namespace cudatidy
