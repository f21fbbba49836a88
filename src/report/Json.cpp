// cuda-tidy's own JSON, described in docs/ci.md.
#include "llvm/Support/JSON.h"
#include "report/Formats.h"
#include "report/Identity.h"

using namespace llvm;

namespace cudatidy {

json::Value scenarioOf(const Finding &F) {
  return expectedToOptional(json::parse(F.Scenario)).value_or(nullptr);
}

static void writeMessage(const Report &R, const Message &M, json::OStream &J) {
  J.attribute("file", toUtf8(displayPath(R, M.Where.File)));
  J.attribute("line", M.Where.Line);
  J.attribute("column", M.Where.Column);
  J.attribute("message", toUtf8(M.Text));
  J.attributeArray("fix", [&] {
    for (const Edit &E : M.Fix)
      J.value(json::Object{{"file", toUtf8(displayPath(R, E.File))},
                           {"offset", E.Offset},
                           {"length", E.Length},
                           {"text", toUtf8(E.Text)}});
  });
}

static void writeFinding(const Report &R, const Finding &F,
                         StringRef Fingerprint, json::OStream &J) {
  J.objectBegin();
  J.attribute("check", F.Check);
  J.attribute("severity", severityName(F.Level));
  J.attribute("class", F.Check == ParseErrorCheck ? json::Value(nullptr)
                                                  : className(classOf(F)));
  writeMessage(R, F.Warning, J);
  J.attribute("function", toUtf8(F.Function));
  J.attribute("fingerprint", Fingerprint);
  J.attribute("scenario", scenarioOf(F));
  J.attributeArray("notes", [&] {
    for (const Message &Note : F.Notes)
      J.object([&] { writeMessage(R, Note, J); });
  });
  J.objectEnd();
}

static void writeKernel(const Report &R, const KernelRow &Kernel,
                        json::OStream &J) {
  const auto WritePlace = [&](const Location &Where) {
    J.attribute("file", toUtf8(displayPath(R, Where.File)));
    J.attribute("line", Where.Line);
  };
  J.objectBegin();
  J.attribute("name", toUtf8(Kernel.Name));
  WritePlace(Kernel.Where);
  J.attributeObject("verdicts", [&] {
    for (const Question Asked : ArrayRef(AllQuestions).drop_back())
      J.attribute(wordFor(Asked), wordFor(Kernel.verdict(Asked)));
  });
  J.attributeArray("reasons", [&] {
    for (const auto [Asked, Answer] : zip(AllQuestions, Kernel.Answers))
      for (const std::string &Each : Answer.Reasons)
        J.value(toUtf8((wordFor(Asked) + ": " + Each).str()));
  });
  J.attribute("contract", toUtf8(Kernel.Contract));
  J.attributeArray("launches", [&] {
    for (const Location &Each : Kernel.Launches)
      J.object([&] { WritePlace(Each); });
  });
  J.objectEnd();
}

void writeJson(const Report &R, raw_ostream &OS) {
  const std::vector<std::string> Prints = fingerprints(R.Findings, R.Root);
  json::OStream J(OS, /*IndentSize=*/2);
  J.object([&] {
    J.attribute("version", 1);
    J.attribute("root", toUtf8(R.Root));
    J.attributeArray("findings", [&] {
      for (const auto &[F, Fingerprint] : zip(R.Findings, Prints))
        writeFinding(R, F, Fingerprint, J);
    });
    J.attributeArray("failures", [&] {
      for (const Failure &F : R.Failures)
        J.value(json::Object{{"file", toUtf8(displayPath(R, F.File))},
                             {"cause", toUtf8(F.Cause)}});
    });
    J.attributeArray("kernels", [&] {
      for (const KernelRow &Kernel : R.Kernels)
        writeKernel(R, Kernel, J);
    });
    J.attributeArray("gaps", [&] {
      for (const Gap &G : R.Gaps)
        J.value(json::Object{{"file", toUtf8(displayPath(R, G.Where.File))},
                             {"line", G.Where.Line},
                             {"function", toUtf8(G.Function)},
                             {"reason", toUtf8(G.Reason)}});
    });
  });
  OS << '\n';
}

} // namespace cudatidy
