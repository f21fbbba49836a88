#include "project/Origins.h"
#include "compile/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include <set>

using namespace llvm;

namespace cudatidy {

/// Nothing if the text has no such line.
static std::optional<size_t> startOfLine(StringRef Text, uint64_t Line) {
  size_t Start = 0;
  for (; Line > 1 && Start < Text.size(); --Line)
    Start = std::min(Text.find('\n', Start), Text.size()) + 1;
  return Start < Text.size() ? std::optional(Start) : std::nullopt;
}

static unsigned startOf(const TextPiece &In, int64_t Offset) {
  return In.Start + (In.IsExact ? Offset - In.Offset : 0);
}

StringRef Origins::text(StringRef File) {
  const auto [It, IsNew] = Texts.try_emplace(File);
  if (IsNew)
    It->second = expectedToOptional(readBytes(File)).value_or("");
  return It->second;
}

StringRef Origins::ownerOf(StringRef File) const {
  const auto Source = Embedded.find(File);
  return Source == Embedded.end() ? File : Source->second.Owner;
}

const TextPiece *Origins::pieceAt(StringRef File, unsigned Offset) const {
  const auto Source = Embedded.find(File);
  if (Source == Embedded.end() || Source->second.Pieces.empty())
    return nullptr;
  return &*std::prev(
      partition_point(Source->second.Pieces, [&](const TextPiece &Each) {
        return Each.Offset <= Offset;
      }));
}

Location Origins::locate(StringRef File, unsigned Offset) {
  const StringRef Text = text(File), Before = Text.take_front(Offset);
  size_t Start = Before.find_last_of("\r\n") + 1;
  if (Start == 0 && Before.starts_with("\xEF\xBB\xBF"))
    Start = 3;
  const size_t Lines =
      Before.count('\n') + Before.count('\r') - Before.count("\r\n");
  return {File.str(), Offset, static_cast<unsigned>(Lines + 1),
          static_cast<unsigned>(Offset - Start + 1),
          Text.slice(Start, Text.find_first_of("\r\n", Start)).str()};
}

Location Origins::inPython(const Location &Where) {
  const TextPiece *In = pieceAt(Where.File, Where.Offset);
  return In ? locate(In->File, startOf(*In, Where.Offset)) : Where;
}

/// Nothing if the literal cannot hold it.
static std::optional<std::string> quote(StringRef Text, const Quoting &How,
                                        StringRef LineEnd) {
  std::string Written;
  for (const char C : Text) {
    const bool EndsLine = C == '\n' && How.Quote.size() == 3;
    const bool NeedsEscape = (C == '\n' && !EndsLine) ||
                             C == How.Quote.front() ||
                             (C == '\\' && !How.IsRaw);
    if ((NeedsEscape && How.IsRaw) || !isASCII(C))
      return std::nullopt;
    if (C == '\n')
      Written += (EndsLine ? LineEnd.str() : "\\n") + How.Margin;
    else
      Written += std::string(NeedsEscape, '\\') +
                 std::string(size_t{1} << count(How.Doubled, C), C);
  }
  return Written;
}

std::optional<Edit> Origins::inPython(const Edit &Change) const {
  const unsigned End = Change.Offset + Change.Length;
  const TextPiece *First = pieceAt(Change.File, Change.Offset);
  if (!First)
    return Change;
  const TextPiece *Last = Change.Length ? pieceAt(Change.File, End - 1) : First;
  // An insertion before a value goes after the text that leads up to that.
  const bool Appends =
      Change.Length == 0 && !First->Quoted && Change.Offset > 0;
  if (Appends)
    First = Last = pieceAt(Change.File, End - 1);
  for (const TextPiece *Each = First; Each <= Last; ++Each)
    if (!Each->Quoted || Each->File != ownerOf(Change.File) ||
        Each->Quoted->Literal != First->Quoted->Literal ||
        (Each != First && Each->Start <= Each[-1].Start))
      return std::nullopt;
  const unsigned To = Last->IsExact || (Change.Length == 0 && !Appends)
                          ? startOf(*Last, End)
                          : Last->Start + Last->Length,
                 From = Change.Length ? startOf(*First, Change.Offset) : To;
  const bool HasReturns =
      StringRef(expectedToOptional(readBytes(First->File)).value_or(""))
          .contains("\r\n");
  const auto Text =
      quote(Change.Text, *First->Quoted, HasReturns ? "\r\n" : "\n");
  return Text ? std::optional(Edit{First->File, From, To - From, *Text})
              : std::nullopt;
}

std::string Origins::scenarioInPython(const Finding &Found) {
  std::optional<json::Value> Whole =
      expectedToOptional(json::parse(Found.Scenario));
  if (!Whole || !Embedded.contains(Found.Unit))
    return Found.Scenario;
  for (SmallVector<json::Value *> Left = {&*Whole}; !Left.empty();) {
    json::Value &Next = *Left.pop_back_val();
    if (json::Array *Items = Next.getAsArray())
      append_range(Left, make_pointer_range(*Items));
    json::Object *Fields = Next.getAsObject();
    if (!Fields)
      continue;
    if (Fields->getString("file") == sys::path::filename(Found.Unit)) {
      const StringRef Text = text(Found.Unit);
      const size_t Start =
          startOfLine(Text, Fields->getInteger("line").value_or(1)).value_or(0);
      const Location Own =
          inPython(locate(Found.Unit, Text.find_first_not_of(" \t", Start)));
      (*Fields)["file"] = json::fixUTF8(sys::path::filename(Own.File));
      (*Fields)["line"] = Own.Line;
    }
    for (auto &Each : *Fields)
      Left.push_back(&Each.second);
  }
  std::string Text;
  raw_string_ostream(Text) << *Whole;
  return Text;
}

Finding Origins::inPython(Finding Found) {
  if (Embedded.empty())
    return Found;
  Found.Scenario = scenarioInPython(Found);
  for (Message &Said :
       concat<Message>(MutableArrayRef(Found.Warning), Found.Notes)) {
    if (Embedded.contains(Said.Where.File))
      Said.Ranges.clear();
    Said.Where = inPython(Said.Where);
    for (Edit &Each : Said.Fix)
      Each = inPython(Each).value_or(Each);
    sort(Said.Fix);
  }
  return Found;
}

void Origins::followLineDirective(Message &Said) {
  static const Regex Directive(
      R"re(^[ \t]*#[ \t]*(line[ \t]+)?([0-9]+)([ \t]+"([^"]*)")?)re");
  StringRef Before = text(Said.Where.File).take_front(Said.Where.Offset);
  if (Said.Where.File.empty() || StringRef(Said.Where.File).ends_with(".py"))
    return;
  uint64_t Line = 0;
  std::string File;
  for (size_t Back = 0; File.empty() && Before.contains('\n'); ++Back) {
    Before = Before.rsplit('\n').first;
    const StringRef Own = Before.substr(Before.rfind('\n') + 1).ltrim();
    SmallVector<StringRef> Parts;
    if (!Own.starts_with("#") || !Directive.match(Own, &Parts))
      continue;
    if (Line == 0 && to_integer(Parts[2], Line))
      Line += Back;
    File = Parts[4].str();
  }
  if (File.empty())
    return;
  const std::string Beside =
      realPath(File, sys::path::parent_path(Said.Where.File));
  File = text(Beside).empty() ? realPath(File) : Beside;
  if (const auto Start = Line ? startOfLine(text(File), Line) : std::nullopt) {
    const StringRef Own = text(File).substr(*Start).split('\n').first;
    // The generator may have indented the line, or filled it in.
    const StringRef Rest =
        StringRef(Said.Where.LineText).substr(Said.Where.Column - 1).rtrim();
    const size_t Column =
        Own.contains(Rest) ? Own.rfind(Rest) : Own.size() - Own.ltrim().size();
    Said.Where = locate(File, *Start + Column);
    Said.Ranges.clear();
  }
}

Finding Origins::asShown(const Finding &Found) {
  Finding Shown = inPython(Found);
  for (Message &Said :
       concat<Message>(MutableArrayRef(Shown.Warning), Shown.Notes))
    followLineDirective(Said);
  return Shown;
}

bool Origins::isUsedTwice(const Edit &Change) const {
  unsigned Uses = 0;
  for (const auto &Source : Embedded)
    Uses += count_if(Source.second.Pieces, [&](const TextPiece &Each) {
      return Each.File == Change.File && Each.Start <= Change.Offset &&
             Change.Offset < Each.Start + Each.Length;
    });
  return Uses > 1;
}

bool Origins::isSilenced(const Finding &Shown) {
  const Location &Where = Shown.Warning.Where;
  const auto Names = [&](StringRef Line, StringRef Word) {
    SmallVector<StringRef> Parts;
    return Regex(("#[ \t]*" + Word + "($|[^A-Z(]|\\(([^)]*)\\))").str())
               .match(Line, &Parts) &&
           (!Parts[1].starts_with("(") ||
            any_of(split(Parts[2], ','), [&](StringRef Glob) {
              const auto Pattern =
                  expectedToOptional(GlobPattern::create(Glob.trim()));
              return Pattern && Pattern->match(Shown.Check);
            }));
  };
  const auto Above = startOfLine(text(Where.File), Where.Line - 1);
  return Names(Where.LineText, "NOLINT") ||
         (Above &&
          Names(locate(Where.File, *Above).LineText, "NOLINTNEXTLINE"));
}

/// A launcher has the sizes and the arguments of Python's launch, but not its
/// streams, its tests of errors, or what it writes into the arrays.
static bool isAboutLaunch(StringRef Check) {
  return is_contained({ParseErrorCheck, "cuda-cooperative-launch",
                       "cuda-launch-arguments", "cuda-launch-configuration",
                       "cuda-lost-result", "cuda-misaligned-access",
                       "cuda-out-of-bounds", "cuda-restrict-aliasing",
                       "cuda-unchecked-assumption"},
                      Check);
}

void Origins::review(std::vector<Gap> &Gaps) {
  std::set<std::tuple<std::string, unsigned, std::string>> Seen;
  erase_if(Gaps, [&](Gap &Each) {
    const TextPiece *In = pieceAt(Each.Where.File, Each.Where.Offset);
    Each.Where = inPython(Each.Where);
    return In && (In->IsLauncher || !Seen.emplace(Each.key()).second);
  });
}

void Origins::review(std::vector<Finding> &Findings) {
  if (Embedded.empty())
    return;
  std::set<std::tuple<std::string, unsigned, std::string, std::string>> Seen;
  erase_if(Findings, [&](Finding &Each) {
    for (Message &Said :
         concat<Message>(MutableArrayRef(Each.Warning), Each.Notes))
      if (any_of(Said.Fix, [&](const Edit &Change) {
            const std::optional<Edit> Own = inPython(Change);
            return !Own || isUsedTwice(*Own);
          })) {
        Said.Fix.clear();
        Said.Withheld =
            "its text is computed in Python, or serves several sources";
      }
    const TextPiece *In =
        pieceAt(Each.Warning.Where.File, Each.Warning.Where.Offset);
    const Finding Shown = inPython(Each);
    return (In && ((In->IsLauncher && !isAboutLaunch(Each.Check)) ||
                   (Each.Check != ParseErrorCheck && isSilenced(Shown)))) ||
           !Seen.insert(decltype(Seen)::key_type(Shown.key())).second;
  });
}

} // namespace cudatidy
