#include "tools/clangd/CostHovers.h"

#include "compile/Files.h"
#include "costs/Explanation.h"
#include "source/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace json = llvm::json;

namespace cudatidy {

/// clangd checks a file and publishes its findings on one thread.
static std::vector<CostHover> &collected() {
  static thread_local std::vector<CostHover> Hovers;
  return Hovers;
}

/// The protocol counts in units of UTF-16.
static int64_t characterOf(SourceLocation Where, const SourceManager &Sources) {
  const unsigned Bytes = Sources.getSpellingColumnNumber(Where) - 1;
  SmallVector<llvm::UTF16> Units;
  llvm::convertUTF8ToUTF16String(
      {Sources.getCharacterData(Where) - Bytes, Bytes}, Units);
  return static_cast<int64_t>(Units.size());
}

static void collect(Program &Unit) {
  const SourceManager &Sources = Unit.context().getSourceManager();
  collected().clear();
  for (const KernelCosts &Kernel : findCosts(Unit))
    for (const AccessCost &Cost : Kernel.Accesses) {
      const SourceRange Range = stmtOf(Cost.At->Site)->getSourceRange();
      if (Cost.Requests.empty() || !isWritten(Range) ||
          !Sources.isWrittenInMainFile(Range.getBegin()))
        continue;
      const unsigned Line = Sources.getSpellingLineNumber(Range.getBegin());
      collected().push_back(
          {Line - 1, characterOf(Range.getBegin(), Sources),
           Line == Sources.getSpellingLineNumber(Range.getEnd())
               ? characterOf(afterToken(Range.getEnd(), Unit.context()),
                             Sources)
               : INT32_MAX,
           "A warp " + describe(Cost)});
    }
}

void collectCosts() {
  static std::once_flag Once;
  std::call_once(Once, [] { Check::WatchUnit = collect; });
  collected().clear();
}

void CostHovers::publish(StringRef Uri) {
  const std::scoped_lock Held(Lock);
  Published[realPath(pathInUri(Uri))] = collected();
}

std::string CostHovers::textAt(StringRef Uri, const json::Object &Position) {
  const int64_t Character = Position.getInteger("character").value_or(-1);
  const std::scoped_lock Held(Lock);
  int64_t Innermost = -1;
  SmallVector<StringRef, 2> Texts;
  // An update has two costs, and a template may have one for each instance.
  for (const CostHover &Each : Published[realPath(pathInUri(Uri))]) {
    if (Position.getInteger("line") != Each.Line || Character < Each.Begin ||
        Character >= Each.End || Each.Begin < Innermost)
      continue;
    if (std::exchange(Innermost, Each.Begin) != Each.Begin)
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
