#include "tools/clangd/Hovers.h"

#include "analysis/Contract.h"
#include "analysis/Verdicts.h"
#include "costs/Explanation.h"
#include "source/Text.h"
#include "tools/clangd/Hooks.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace json = llvm::json;

namespace cudatidy {

ASTContext &
contextOf(ParsedFile &File) asm("_ZN5clang6clangd9ParsedAST13getASTContextEv");

namespace {

/// An access or a kernel's name, on the line where it begins.
struct HoverText {
  int64_t Line;
  /// That line up to its begin and its end. ToEnd is empty if it goes on.
  std::string ToBegin, ToEnd;
  std::string Text;
};

struct CheckedUnit {
  std::shared_ptr<Program> Unit;
  std::vector<std::pair<const FunctionDecl *, Limit>> Gaps;
  std::optional<std::vector<HoverText>> Texts;
};

/// The table needs the lock. An entry belongs to the thread that has its AST.
struct CheckedUnits {
  std::mutex Lock;
  std::map<const ASTContext *, CheckedUnit> ByAst;
};

} // namespace

static CheckedUnits &checkedUnits() {
  // An AST may outlive the static objects.
  static auto &All = *new CheckedUnits;
  return All;
}

/// Those of the file in which this thread has last looked for a hover.
static std::vector<HoverText> &collectedHovers() {
  static thread_local std::vector<HoverText> Hovers;
  return Hovers;
}

/// The text of a line up to a place.
static std::string lineBefore(SourceLocation Where,
                              const SourceManager &Sources) {
  const unsigned Bytes = Sources.getSpellingColumnNumber(Where) - 1;
  return {Sources.getCharacterData(Where) - Bytes, Bytes};
}

int64_t lengthIn(StringRef Encoding, StringRef Text) {
  if (Encoding == "utf-8")
    return static_cast<int64_t>(Text.size());
  SmallVector<llvm::UTF16> Units;
  llvm::convertUTF8ToUTF16String(Text, Units);
  return llvm::count_if(Units, [&](llvm::UTF16 Unit) {
    return Encoding != "utf-32" || (Unit & 0xFC00) != 0xDC00;
  });
}

static void add(SourceRange Range, std::string Text,
                const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  if (!isWritten(Range) || !Sources.isWrittenInMainFile(Range.getBegin()))
    return;
  const unsigned Line = Sources.getSpellingLineNumber(Range.getBegin());
  collectedHovers().push_back(
      {Line - 1, lineBefore(Range.getBegin(), Sources),
       Line == Sources.getSpellingLineNumber(Range.getEnd())
           ? lineBefore(afterToken(Range.getEnd(), Context), Sources)
           : "",
       std::move(Text)});
}

static void collect(Program &Unit) {
  askForProofs(Unit);
  for (const KernelCosts &Kernel : findCosts(Unit))
    for (const AccessCost &Cost : Kernel.Accesses)
      if (!Cost.Requests.empty())
        add(stmtOf(Cost.At->Site)->getSourceRange(), "A warp " + describe(Cost),
            Unit.context());
  for (const KernelVerdicts &Each : concludeVerdicts(Unit).Kernels) {
    const std::string Contract =
        Each.Sample ? contractOf(*Each.Sample, Unit) : "";
    SmallVector<std::string> Verdicts;
    for (const Question Asked : ArrayRef(AllQuestions).drop_back()) {
      const KernelAnswer Answer = Each.shown(Asked);
      Verdicts.push_back(
          (wordFor(Asked) + ": " + wordFor(Answer.Is)).str() +
          (Answer.Is != Verdict::Proved || Answer.Premises.empty()
               ? ""
               : " if " + llvm::join(Answer.Premises, " and ")));
    }
    add(Each.Kernel->getLocation(), "Verdicts: " + llvm::join(Verdicts, "; "),
        Unit.context());
    if (Contract.empty())
      continue;
    add(Each.Kernel->getLocation(), "Contract: " + Contract, Unit.context());
    for (const Event *Started : Each.Launches)
      if (const auto *Launch =
              Started->Site->IsStored
                  ? nullptr
                  : dyn_cast<CUDAKernelCallExpr>(stmtOf(Started->Site)))
        add(Launch->getCallee()->getExprLoc(), "Contract: " + Contract,
            Unit.context());
  }
}

static void keep(std::shared_ptr<Program> Unit) {
  ASTContext &Context = Unit->context();
  const std::scoped_lock Held(checkedUnits().Lock);
  checkedUnits().ByAst[&Context] = {std::move(Unit), notedGaps(), {}};
  Context.AddDeallocation(
      [](void *Ended) {
        const std::scoped_lock Held(checkedUnits().Lock);
        checkedUnits().ByAst.erase(static_cast<ASTContext *>(Ended));
      },
      &Context);
}

void keepUnitsForHovers() {
  static std::once_flag Once;
  std::call_once(Once, [] { Check::WatchUnit = keep; });
}

static CheckedUnit *unitOf(const ASTContext &Context) {
  const std::scoped_lock Held(checkedUnits().Lock);
  const auto Found = checkedUnits().ByAst.find(&Context);
  return Found == checkedUnits().ByAst.end() ? nullptr : &Found->second;
}

UnreadResult findHover(ParsedFile &File, EditorPosition Where,
                       const void *Style, const void *Index) {
  CheckedUnit *Checked = unitOf(contextOf(File));
  collectedHovers().clear();
  if (Checked && Checked->Texts) {
    collectedHovers() = *Checked->Texts;
  } else if (Checked) {
    // This thread may have checked another file since.
    takeGaps();
    for (const auto &[Function, Reached] : Checked->Gaps)
      noteGap(*Function, Reached);
    collect(*Checked->Unit);
    Checked->Texts = collectedHovers();
  }
  return stock::findHover(File, Where, Style, Index);
}

void Hovers::noticeEncoding(const json::Object &Reply) {
  // The first is the protocol's, and the second clangd's older extension.
  const json::Object *Capabilities = Reply.getObject("capabilities");
  if (!Capabilities)
    return;
  const std::scoped_lock Held(Lock);
  Encoding =
      Capabilities->getString("positionEncoding")
          .value_or(Reply.getString("offsetEncoding").value_or("utf-16"));
}

std::string Hovers::encoding() {
  const std::scoped_lock Held(Lock);
  return Encoding;
}

std::string Hovers::takeTextAt(const json::Object &Position) {
  const std::vector<HoverText> All = std::exchange(collectedHovers(), {});
  const int64_t Character = Position.getInteger("character").value_or(-1);
  const std::scoped_lock Held(Lock);
  int64_t Innermost = -1;
  SmallVector<StringRef, 2> Texts;
  // An update has two costs, and a template may have one for each instance.
  for (const HoverText &Each : All) {
    if (Position.getInteger("line") != Each.Line)
      continue;
    const int64_t Begin = lengthIn(Encoding, Each.ToBegin);
    if (Character < Begin || Begin < Innermost ||
        (!Each.ToEnd.empty() && Character >= lengthIn(Encoding, Each.ToEnd)))
      continue;
    if (std::exchange(Innermost, Begin) != Begin)
      Texts.clear();
    if (!llvm::is_contained(Texts, Each.Text))
      Texts.push_back(Each.Text);
  }
  return llvm::join(Texts, "\n\n");
}

void addToHover(json::Value &Hover, StringRef Text) {
  json::Object *Whole = Hover.getAsObject();
  if (json::Object *Contents = Whole ? Whole->getObject("contents") : nullptr)
    (*Contents)["value"] =
        (Contents->getString("value").value_or("") + "\n\n" + Text).str();
  else
    Hover = json::Object{{"contents", json::Object{{"kind", "plaintext"},
                                                   {"value", Text.str()}}}};
}

} // namespace cudatidy
