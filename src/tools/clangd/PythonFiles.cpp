#include "tools/clangd/PythonFiles.h"
#include "compile/Files.h"
#include "compile/Installation.h"
#include "compile/Programs.h"
#include "project/Python.h"
#include "support/Errors.h"
#include "tools/clangd/Hovers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace cudatidy {

/// The command's JSON, or else its error.
static Expected<json::Value> lintPython(StringRef File, StringRef Text) {
  Expected<ProgramRun> Run =
      runProgram({ownFile("bin/cuda-tidy"), "--quiet", "--output-format=json",
                  "--stdin-filename", File},
                 Text);
  if (!Run)
    return Run.takeError();
  if (Run->Output.empty())
    return failure(Run->Errors);
  return json::parse(Run->Output);
}

namespace {

class Converter {
public:
  Converter(const json::Object &Report, StringRef File, StringRef Unsaved,
            StringRef Encoding)
      : Report(Report), File(realPath(File)), Unsaved(Unsaved),
        Encoding(Encoding) {}

  json::Array diagnostics() const {
    constexpr int Error = 1, Warning = 2, Information = 3, Hint = 4;
    json::Array All;
    for (const json::Object *Each : listed(Report, "findings")) {
      // One in a header or in another module is shown at its first note here.
      std::vector<const json::Object *> Places = listed(*Each, "notes");
      json::Array Notes;
      for (const json::Object *Note : Places)
        Notes.push_back(json::Object{
            {"location", json::Object{{"uri", uriOf(pathOf(*Note))},
                                      {"range", rangeOf(*Note)}}},
            {"message", *Note->get("message")}});
      Places.insert(Places.begin(), Each);
      const auto Own = find_if(
          Places, [&](const auto *Place) { return pathOf(*Place) == File; });
      const auto Class = Each->getString("class");
      json::Object Made = diagnostic(
          Own == Places.end() ? json::Object() : **Own, *Each->get("message"),
          Class == "advice"   ? Information
          : Class == "hazard" ? Warning
                              : Error);
      Made["code"] = *Each->get("check");
      Made["relatedInformation"] = std::move(Notes);
      All.push_back(std::move(Made));
    }
    for (const json::Object *Each : listed(Report, "failures"))
      All.push_back(diagnostic(
          {}, ("not fully analysed: " + *Each->getString("cause")).str(),
          Warning));
    for (const json::Object *Each : listed(Report, "gaps"))
      if (pathOf(*Each) == File)
        All.push_back(diagnostic(
            *Each,
            ("analysed only in part, as " + *Each->getString("reason")).str(),
            Hint));
    return All;
  }

  json::Object diagnostic(const json::Object &Place, json::Value Text,
                          int Severity) const {
    return json::Object{{"range", rangeOf(Place)},
                        {"severity", Severity},
                        {"source", "cuda-tidy"},
                        {"message", std::move(Text)}};
  }

private:
  static std::vector<const json::Object *> listed(const json::Object &In,
                                                  StringRef Key) {
    std::vector<const json::Object *> All;
    if (const json::Array *List = In.getArray(Key))
      for (const json::Value &Each : *List)
        All.push_back(Each.getAsObject());
    return All;
  }

  std::string pathOf(const json::Object &Place) const {
    return realPath(Place.getString("file").value_or(File),
                    Report.getString("root").value_or(""));
  }

  /// The word at a place.
  json::Object rangeOf(const json::Object &Place) const {
    const int64_t Line =
        std::max<int64_t>(Place.getInteger("line").value_or(1), 1) - 1;
    const std::string Text =
        pathOf(Place) == File
            ? Unsaved.str()
            : expectedToOptional(readText(pathOf(Place))).value_or("");
    StringRef Own = Text;
    for (int64_t Skipped = 0; Skipped < Line; ++Skipped)
      Own = Own.split('\n').second;
    const size_t Begin =
        std::max<int64_t>(Place.getInteger("column").value_or(1), 1) - 1;
    const size_t Word =
        Own.substr(Begin)
            .take_while([](char C) { return isAlnum(C) || C == '_'; })
            .size();
    const auto At = [&](size_t Bytes) {
      return json::Object{
          {"line", Line},
          {"character", lengthIn(Encoding, Own.take_front(Bytes))}};
    };
    return json::Object{{"start", At(Begin)},
                        {"end", At(Begin + std::max<size_t>(Word, 1))}};
  }

  const json::Object &Report;
  const std::string File;
  const StringRef Unsaved, Encoding;
};

} // namespace

static json::Array diagnosticsOf(StringRef File, StringRef Text,
                                 StringRef Encoding) {
  if (!mayEmbedCuda(Text))
    return {};
  Expected<json::Value> Report = lintPython(File, Text);
  if (Report)
    return Converter(*Report->getAsObject(), File, Text, Encoding)
        .diagnostics();
  json::Array Failure;
  Failure.push_back(
      Converter({}, File, Text, Encoding)
          .diagnostic({}, json::fixUTF8(toString(Report.takeError())), 2));
  return Failure;
}

static size_t offsetOf(StringRef Text, const json::Object *Position,
                       StringRef Encoding) {
  StringRef Rest = Text;
  for (int64_t Line = Position ? Position->getInteger("line").value_or(0) : 0;
       Line > 0 && !Rest.empty(); --Line)
    Rest = Rest.split('\n').second;
  int64_t Left = Position ? Position->getInteger("character").value_or(0) : 0;
  while (Left > 0 && !Rest.empty() && !Rest.starts_with("\n")) {
    const StringRef Character =
        Rest.take_front(getNumBytesForUTF8(Rest.front()));
    Left -= lengthIn(Encoding, Character);
    Rest = Rest.drop_front(Character.size());
  }
  return Text.size() - Rest.size();
}

static void apply(const json::Object &Change, std::string &Text,
                  StringRef Encoding) {
  const json::Object *Range = Change.getObject("range");
  const size_t Begin = Range
                           ? offsetOf(Text, Range->getObject("start"), Encoding)
                           : 0,
               End = Range ? offsetOf(Text, Range->getObject("end"), Encoding)
                           : Text.size();
  Text.replace(Begin, std::max(Begin, End) - Begin,
               Change.getString("text").value_or(""));
}

void PythonFiles::notice(StringRef Method, const json::Object &Params,
                         StringRef Encoding) {
  const json::Object &Named = *Params.getObject("textDocument");
  const std::string Uri = Named.getString("uri").value_or("").str();
  Document &Own = Documents[Uri];
  if (Method == "textDocument/didOpen" || Method == "textDocument/didClose")
    apply(Named, Own.Text, Encoding);
  else if (const json::Array *Changes = Params.getArray("contentChanges"))
    for (const json::Value &Each : *Changes)
      apply(Each.getAsObject() ? *Each.getAsObject() : json::Object(), Own.Text,
            Encoding);
  else
    return;
  Queue.async([this, &Own, Uri, Serial = ++Own.Serial, Text = Own.Text,
               Version = Named.getInteger("version"),
               Encoding = Encoding.str()] {
    if (Serial == Own.Serial)
      Publish(json::Object{
          {"uri", Uri},
          {"version", Version},
          {"diagnostics", diagnosticsOf(pathInUri(Uri), Text, Encoding)}});
  });
}

} // namespace cudatidy
