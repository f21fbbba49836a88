// Clang's format: a heading, the source line, a caret and the fix.
#include "report/Formats.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cudatidy {

static constexpr unsigned TabStop = 8;
/// Longer lines are generated ones, and are not shown.
static constexpr unsigned MaxLineLength = 4096;

namespace {

/// Text as a terminal may be given it: no control character, no broken UTF-8.
struct Printable {
  explicit Printable(StringRef Bytes) {
    unsigned Column = 0;
    while (!Bytes.empty()) {
      StringRef Character = Bytes.take_front(getNumBytesForUTF8(Bytes[0]));
      int Width = sys::unicode::columnWidthUTF8(Character);
      if (Width >= 0) {
        Text += Character;
      } else if (Character == "\t") {
        Width = static_cast<int>(TabStop - (Column % TabStop));
        Text.append(Width, ' ');
      } else {
        Character = Character.take_front();
        Text += "<" + toHex(Character) + ">";
        Width = 4;
      }
      Columns.insert(Columns.end(), Character.size(), Column);
      Column += Width;
      Bytes = Bytes.drop_front(Character.size());
    }
    Columns.push_back(Column);
  }

  /// The screen column of a byte, or of the nearest end.
  unsigned columnOf(int64_t Byte) const {
    return Columns[std::clamp<int64_t>(
        Byte, 0, static_cast<int64_t>(Columns.size()) - 1)];
  }

  std::string Text;
  std::vector<unsigned> Columns;
};

} // namespace

std::string printable(StringRef Text) { return Printable(Text).Text; }

static void writeColoured(raw_ostream &OS, raw_ostream::Colors Colour,
                          const Twine &Text) {
  if (OS.colors_enabled())
    OS.changeColor(Colour, /*Bold=*/true);
  OS << Text;
  if (OS.colors_enabled())
    OS.resetColor();
}

static void writeSnippet(const Message &M, raw_ostream &OS) {
  const Location &Where = M.Where;
  if (Where.LineText.empty() || Where.LineText.size() > MaxLineLength)
    return;
  const Printable Line(Where.LineText);
  const int64_t LineStart = int64_t{Where.Offset} - Where.Column + 1;
  const auto ColumnAt = [&](int64_t Offset) {
    return Line.columnOf(Offset - LineStart);
  };

  std::string Marks(Line.Columns.back() + 1, ' ');
  for (const Span &Range : M.Ranges)
    std::fill(Marks.begin() + ColumnAt(Range.Offset),
              Marks.begin() + ColumnAt(int64_t{Range.Offset} + Range.Length),
              '~');
  Marks[ColumnAt(Where.Offset)] = '^';

  std::string Insertions;
  for (const Edit &E : M.Fix) {
    const int64_t Byte = E.Offset - LineStart;
    if (E.File != Where.File || Byte < 0 ||
        Byte > static_cast<int64_t>(Where.LineText.size()) ||
        StringRef(E.Text).contains('\n'))
      continue;
    Insertions.resize(std::max<size_t>(Insertions.size(), ColumnAt(E.Offset)),
                      ' ');
    Insertions += Printable(E.Text).Text;
  }

  const std::string Number = std::to_string(Where.Line);
  const unsigned Gutter = std::max<unsigned>(5, Number.size() + 1);
  OS << right_justify(Number, Gutter) << " | " << Line.Text << '\n';
  for (const StringRef Row :
       {StringRef(Marks).rtrim(), StringRef(Insertions).rtrim()}) {
    if (Row.empty())
      continue;
    OS.indent(Gutter) << " | ";
    writeColoured(OS, raw_ostream::GREEN, Row);
    OS << '\n';
  }
}

static void writeHeading(const Report &R, const Message &M, StringRef Kind,
                         raw_ostream::Colors Colour, const Twine &Suffix,
                         raw_ostream &OS) {
  const Location &Where = M.Where;
  if (!Where.File.empty())
    writeColoured(OS, raw_ostream::SAVEDCOLOR,
                  Printable(displayPath(R, Where.File)).Text + ":" +
                      Twine(Where.Line) + ":" + Twine(Where.Column) + ": ");
  writeColoured(OS, Colour, Kind + ": ");
  writeColoured(OS, raw_ostream::SAVEDCOLOR, Printable(M.Text).Text + Suffix);
  OS << '\n';
}

static void writeWarning(const Report &R, const Finding &F, raw_ostream &OS) {
  const FindingClass Class = classOf(F);
  writeHeading(
      R, F.Warning, severityName(F.Level),
      F.Level == Severity::Error || Class == FindingClass::Fault
          ? raw_ostream::RED
      : Class == FindingClass::Hazard ? raw_ostream::MAGENTA
                                      : raw_ostream::BLUE,
      (F.Check == ParseErrorCheck ? "" : " (" + className(Class).str() + ")") +
          " [" + F.Check + "]",
      OS);
}

void writeText(const Report &R, raw_ostream &OS) {
  for (const Finding &F : R.Findings) {
    writeWarning(R, F, OS);
    writeSnippet(F.Warning, OS);
    for (const Message &Note : F.Notes) {
      writeHeading(R, Note, "note", raw_ostream::CYAN, "", OS);
      writeSnippet(Note, OS);
    }
  }
}

void writeLines(const Report &R, raw_ostream &OS) {
  for (const Finding &F : R.Findings)
    writeWarning(R, F, OS);
}

} // namespace cudatidy
