#include "report/Drawing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cudatidy {
namespace {

constexpr int Width = 640, Row = 44;
constexpr std::array Columns = {170, 470};

struct Actor {
  std::vector<int> Block, Thread;
};

struct Happening {
  std::string Does;
  int Line = 0;
  /// Nothing for a barrier.
  std::optional<int> Thread;
};

bool fromJSON(const json::Value &From, Actor &To, json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("block", To.Block) &&
         Fields.map("thread", To.Thread);
}

bool fromJSON(const json::Value &From, Happening &To, json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("does", To.Does) && Fields.map("line", To.Line) &&
         Fields.map("thread", To.Thread);
}

std::string positionOf(ArrayRef<int> At) {
  while (At.size() > 1 && At.back() == 0)
    At = At.drop_back();
  return formatv(At.size() > 1 ? "({0})" : "{0}",
                 make_range(At.begin(), At.end()));
}

void writeText(int X, int Y, const Twine &Text, raw_ostream &OS) {
  OS << formatv(R"(<text x="{0}" y="{1}">)", X, Y + 4);
  printHTMLEscaped(printable(Text.str()), OS);
  OS << "</text>";
}

void writeLine(StringRef Class, int X1, int Y1, int X2, int Y2,
               raw_ostream &OS) {
  OS << formatv(R"(<line class="{0}" x1="{1}" y1="{2}" x2="{3}" y2="{4}"/>)",
                Class, X1, Y1, X2, Y2);
}

/// Such as " tile[3]"; empty if the threads meet at no element.
std::string elementOf(const json::Object &Scenario) {
  const json::Object *Element = Scenario.getObject("element");
  const int64_t Bytes = Element ? Element->getInteger("bytes").value_or(0) : 0;
  return Bytes <= 0
             ? ""
             : formatv(" {0}[{1}]",
                       Element->getString("buffer").value_or("").take_front(16),
                       Element->getInteger("offset").value_or(0) / Bytes)
                   .str();
}

} // namespace

void drawScenario(const json::Value &Scenario, raw_ostream &OS) {
  std::vector<Actor> Threads;
  std::vector<Happening> Steps;
  json::Path::Root Ignored;
  if (json::ObjectMapper Fields(Scenario, Ignored);
      !Fields || !Fields.map("threads", Threads) ||
      !Fields.map("steps", Steps) || Threads.size() != Columns.size())
    return;
  const int Height = Row * static_cast<int>(Steps.size() + 1);
  OS << formatv(
      R"(<svg viewBox="0 0 {0} {1}" width="{0}" role="img" aria-label="The two threads over time">)",
      Width, Height);
  for (const auto [X, Each] : zip(Columns, Threads)) {
    writeText(X, 12,
              "thread " + positionOf(Each.Thread) + " of block " +
                  positionOf(Each.Block),
              OS);
    writeLine("time", X, 26, X, Height, OS);
  }
  int Y = 14;
  for (const Happening &Each : Steps) {
    Y += Row;
    if (!Each.Thread) {
      writeLine("barrier", 20, Y, Width - 20, Y, OS);
      writeText(Width / 2, Y - 12, "barrier, line " + Twine(Each.Line), OS);
      continue;
    }
    const int X = Columns[*Each.Thread != 0];
    if (Each.Does == "waits")
      writeLine("broken", 20, Y, Width - 20, Y, OS);
    OS << formatv(R"(<rect x="{0}" y="{1}" width="260" height="26" rx="4"/>)",
                  X - 130, Y - 13);
    writeText(X, Y,
              Each.Does + elementOf(*Scenario.getAsObject()) + ", line " +
                  Twine(Each.Line),
              OS);
  }
  OS << "</svg>\n";
}

} // namespace cudatidy
