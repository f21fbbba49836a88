#include "Check.h"
#include "cuda/Ptx.h"
#include "source/Text.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

/// What an instruction does beyond its result; empty if nothing.
StringRef effectOf(const PtxInstruction &Own) {
  const StringRef Name = Own.name();
  if (Own.has("param") || Own.has("local") || Own.has("pending_count"))
    return "";
  if (Own.has("try_wait") || Own.has("test_wait") ||
      (Name == "ld" &&
       (Own.has("acquire") || Own.has("relaxed") || Own.has("volatile"))))
    return "polls memory";
  if (Name == "fence" || Name == "membar")
    return "is a fence";
  if (llvm::is_contained({"bar", "barrier", "mbarrier", "griddepcontrol"},
                         Name) ||
      Own.has("wait_group") || Own.has("wait_all"))
    return "synchronises";
  return llvm::is_contained({"st", "stmatrix", "atom", "red", "cp"}, Name)
             ? "writes memory"
             : "";
}

/// The punctuation of `asm("..." : "=r"(x) : "r"(y) : "memory")`.
struct Sections {
  unsigned Colons = 0;
  /// The strings of the outputs.
  SmallVector<SourceLocation> Constraints;
  /// Where the last token before the closing parenthesis ends.
  SourceLocation End;
};

/// Empty if a macro has a hand in them.
std::optional<Sections> sectionsOf(const GCCAsmStmt &Ptx,
                                   const ASTContext &Context) {
  const std::vector<RawToken> Tokens = rawTokens(Ptx.getSourceRange(), Context);
  if (Tokens.empty())
    return std::nullopt;
  Sections Found;
  int Depth = 0;
  for (const RawToken &Next : ArrayRef(Tokens).drop_back()) {
    Depth += (Next.Kind == tok::l_paren) - (Next.Kind == tok::r_paren);
    Found.End = Next.Where.getLocWithOffset(static_cast<int>(Next.Text.size()));
    if (Depth != 1)
      continue;
    if (Next.Kind == tok::hash || Next.Kind == tok::raw_identifier)
      return std::nullopt;
    Found.Colons +=
        (Next.Kind == tok::colon) + (2 * (Next.Kind == tok::coloncolon));
    if (Found.Colons == 1 && Next.Text.starts_with("\""))
      Found.Constraints.push_back(Next.Where);
  }
  return Found;
}

class InlinePtx : public Check {
public:
  using Check::Check;

private:
  /// nvcc takes a statement without outputs to be volatile, and moves no access
  /// across it.
  void checkEffects(const GCCAsmStmt &Ptx, ArrayRef<PtxInstruction> Code,
                    const ASTContext &Context) {
    const auto *Found = llvm::find_if(Code, [](const PtxInstruction &Each) {
      return !effectOf(Each).empty();
    });
    if (Found == Code.end() || Ptx.isVolatile() || Ptx.getNumOutputs() == 0)
      return;
    for (unsigned I = 0; I < Ptx.getNumClobbers(); ++I)
      if (Ptx.getClobber(I) == "memory")
        return;
    Fix Edits;
    if (const std::optional<Sections> Written = sectionsOf(Ptx, Context))
      Edits = {FixItHint::CreateInsertion(afterToken(Ptx.getAsmLoc(), Context),
                                          " volatile"),
               FixItHint::CreateInsertion(
                   Written->End, std::string(Written->Colons == 1   ? " : :"
                                             : Written->Colons == 2 ? " :"
                                             : Ptx.getNumClobbers() ? ","
                                                                    : "") +
                                     " \"memory\"")};
    warn(
        Ptx.getAsmLoc(),
        "this asm " + effectOf(*Found) +
            ", but nvcc takes it for a plain computation, which it moves out "
            "of "
            "loops and drops if the result is unused; make it volatile, with a "
            "\"memory\" clobber",
        Edits);
  }

  void checkOutputs(const GCCAsmStmt &Ptx, ArrayRef<PtxInstruction> Code,
                    const ASTContext &Context) {
    SmallVector<bool> IsSet;
    for (unsigned I = 0; I < Ptx.getNumOutputs(); ++I)
      IsSet.push_back(Ptx.isOutputPlusConstraint(I));
    SmallVector<unsigned> Read;
    const auto Use = [&](StringRef Operand, bool Reads) {
      for (const StringRef Word : ptxWords(Operand))
        if (const auto At = positionOf(Word);
            At && *At < IsSet.size() && !IsSet[*At]) {
          IsSet[*At] = true;
          Read.append(Reads, *At);
        }
    };
    for (const PtxInstruction &Each : Code) {
      for (const StringRef Operand :
           ArrayRef(Each.Operands).drop_front(Each.results()))
        Use(Operand, /*Reads=*/true);
      for (const StringRef Operand :
           ArrayRef(Each.Operands).take_front(Each.results()))
        Use(Operand, /*Reads=*/false);
    }
    if (Read.empty() || branches(Code))
      return;
    Fix Edits;
    const std::optional<Sections> Written = sectionsOf(Ptx, Context);
    if (Written && Written->Constraints.size() == IsSet.size())
      for (const unsigned Position : Read) {
        const SourceLocation Sign =
            Written->Constraints[Position].getLocWithOffset(1);
        Edits.push_back(FixItHint::CreateReplacement(
            CharSourceRange::getCharRange(Sign, Sign.getLocWithOffset(1)),
            "+"));
      }
    warn(Ptx.getOutputExpr(Read.front())->getBeginLoc(),
         "the asm reads %" + Twine(Read.front()) +
             ", but '=' says that it only writes it, so nvcc passes no value "
             "in; use '+'",
         Edits);
  }

  void examine(Program &Unit) override {
    for (const FunctionDecl *Function : writtenFunctions(Unit))
      if (Unit.index().outline(*Function).has(Outline::Assembly))
        forEach<GCCAsmStmt>(Function->getBody(), [&](const GCCAsmStmt &Ptx) {
          const std::string Text = asmText(Ptx);
          const auto Code = parsePtx(Text);
          // A host's assembly has no types in its opcodes.
          if (llvm::none_of(
                  Code, [](const auto &Each) { return Each.Parts.size() > 1; }))
            return;
          checkEffects(Ptx, Code, Unit.context());
          checkOutputs(Ptx, Code, Unit.context());
        });
  }
};

} // namespace

DEFINE_CHECK(InlinePtx)

} // namespace cudatidy
