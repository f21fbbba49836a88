#include "source/Mentions.h"

#include "cuda/Spaces.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"

namespace cudatidy {

/// What the name at an index is. `a * k(1)` cannot be told from a declaration.
static Mention::Kinds kindOf(ArrayRef<RawToken> Tokens, size_t At) {
  size_t Next = At + 1;
  for (int Depth = 0; Next < Tokens.size() && Tokens[Next].Kind != tok::semi;
       ++Next) {
    const tok::TokenKind Kind = Tokens[Next].Kind;
    if (Depth <= 0 && Kind != tok::less)
      break;
    Depth += Kind == tok::less             ? 1
             : Kind == tok::greater        ? -1
             : Kind == tok::greatergreater ? -2
                                           : 0;
  }
  if (At == 0 || Next == Tokens.size())
    return Mention::Other;
  if (Tokens[Next].Text.starts_with("<<"))
    return Mention::Call;
  while (At > 2 && Tokens[At - 1].Kind == tok::coloncolon)
    At -= 2;
  if (Tokens[Next].Kind != tok::l_paren)
    return Mention::Other;
  // After a directive, the token before says nothing: `#else` `k(1);`.
  if (Tokens[At].StartsLine && directiveAround(Tokens, At - 1))
    return Mention::Call;
  return llvm::is_contained({";", "{", "}", "(", ",", "=", "+=", "-=", "+", "-",
                             "/", "?", ":", "!", ".", "->", "return", "else"},
                            Tokens[At - 1].Text)
             ? Mention::Call
             : Mention::Signature;
}

void MentionsInText::lex() {
  Tokens = rawTokens(Text);
  for (const auto [At, Token] : llvm::enumerate(Tokens))
    if (Token.Kind == tok::raw_identifier)
      Identifiers[Token.Text].push_back(At);
    else if (tok::isStringLiteral(Token.Kind) && Token.Text.contains("_Z"))
      Strings.push_back(At);
}

Mention MentionsInText::worst(StringRef Name,
                              llvm::function_ref<bool(unsigned)> IsExplained) {
  if (Name.empty())
    return {};
  if (Tokens.empty() && Text.contains(Name))
    lex();
  const auto OffsetOf = [&](size_t At) {
    return static_cast<unsigned>(Tokens[At].Text.data() - Text.data());
  };
  const std::string Mangled = (Twine(Name.size()) + Name).str();
  for (const size_t At : Strings)
    if (Tokens[At].Text.split("_Z").second.contains(Mangled))
      return {Mention::Signature, OffsetOf(At)};
  Mention Worst;
  for (const size_t At : Identifiers.lookup(Name)) {
    if (IsExplained(OffsetOf(At)))
      continue;
    if (const std::optional<size_t> Hash = directiveAround(Tokens, At);
        Hash && Tokens[*Hash + 1].Text != "define")
      continue;
    if (const Mention::Kinds Kind = kindOf(Tokens, At); Kind > Worst.Kind)
      Worst = {Kind, OffsetOf(At)};
  }
  return Worst;
}

Mentions::Mentions(ASTContext &Context) : Sources(Context.getSourceManager()) {
  const auto Add = [&](FileID File) {
    if (File.isValid() && !Files.contains(File))
      Files.try_emplace(File, Sources.getBufferData(File));
  };
  Add(Sources.getMainFileID());
  forEachName(Context, /*InInstances=*/false, [&](const NameUse &Each) {
    Explained.insert(Sources.getSpellingLoc(Each.Where));
    if (Each.IsDeclaration)
      Add(Sources.getFileID(Sources.getExpansionLoc(Each.Where)));
    if (Each.Named && Each.Named->getAsFunction())
      Functions[nameOf(*Each.Named)].push_back(Each);
  });
}

ArrayRef<NameUse> Mentions::of(StringRef Name) const {
  const auto Found = Functions.find(Name);
  return Found == Functions.end() ? ArrayRef<NameUse>()
                                  : ArrayRef(Found->second);
}

Mention::Kinds Mentions::unexplained(StringRef Name) const {
  // A header without a guard is read several times, maybe to other effect.
  llvm::DenseSet<const char *> Known;
  for (const NameUse &Each : of(Name))
    Known.insert(Sources.getCharacterData(Sources.getSpellingLoc(Each.Where)));
  Mention::Kinds Worst = Mention::None;
  for (auto &Entry : Files) {
    const FileID File = Entry.first;
    const StringRef Text = Sources.getBufferData(File);
    const auto IsExplained = [&](unsigned Offset) {
      return Known.contains(Text.data() + Offset) ||
             Explained.contains(Sources.getComposedLoc(File, Offset));
    };
    Worst = std::max(Worst, Entry.second.worst(Name, IsExplained).Kind);
  }
  return Worst;
}

} // namespace cudatidy
