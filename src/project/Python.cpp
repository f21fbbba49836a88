#include "project/Python.h"
#include "compile/Installation.h"
#include "compile/Programs.h"
#include "support/Errors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace cudatidy {

static bool fromJSON(const json::Value &From, Quoting &To, json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("literal", To.Literal) &&
         Fields.map("quote", To.Quote) && Fields.map("is_raw", To.IsRaw) &&
         Fields.map("doubled", To.Doubled) && Fields.map("margin", To.Margin);
}

static bool fromJSON(const json::Value &From, TextPiece &To, json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("offset", To.Offset) &&
         Fields.map("file", To.File) && Fields.map("start", To.Start) &&
         Fields.map("length", To.Length) && Fields.map("exact", To.IsExact) &&
         Fields.map("is_launcher", To.IsLauncher) &&
         Fields.map("quoting", To.Quoted);
}

static bool fromJSON(const json::Value &From, EmbeddedSource &To,
                     json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("name", To.Name) && Fields.map("text", To.Text) &&
         Fields.map("flags", To.Flags) && Fields.map("pieces", To.Pieces);
}

static bool fromJSON(const json::Value &From, PythonProgram &To,
                     json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("package", To.Package) &&
         Fields.map("parts", To.Parts) && Fields.map("headers", To.Headers);
}

static bool fromJSON(const json::Value &From, PythonExtension &To,
                     json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("sources", To.Sources) &&
         Fields.map("is_open", To.IsOpen) &&
         Fields.map("cuda_flags", To.CudaFlags) &&
         Fields.map("host_flags", To.HostFlags);
}

static bool fromJSON(const json::Value &From, PythonGap &To, json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.map("file", To.File) &&
         Fields.map("start", To.Start) && Fields.map("reason", To.Reason);
}

static bool fromJSON(const json::Value &From, PythonFile &To, json::Path At) {
  json::ObjectMapper Fields(From, At);
  return Fields && Fields.mapOptional("error", To.Error) &&
         Fields.mapOptional("programs", To.Programs) &&
         Fields.mapOptional("extensions", To.Extensions) &&
         Fields.mapOptional("gaps", To.Gaps);
}

bool isPython(StringRef File) { return File.ends_with(".py"); }

bool mayEmbedCuda(StringRef Text) {
  return any_of(ArrayRef<StringRef>({"__global__", "load_inline", "RawKernel",
                                     "RawModule", "SourceModule",
                                     "nvrtcCreateProgram"}),
                [&](StringRef Word) { return Text.contains(Word); }) ||
         (Text.contains("cuda.core") && Text.contains("Program"));
}

bool mayBuildExtension(StringRef Text) {
  return Text.contains("cpp_extension") &&
         (Text.contains("CUDAExtension") || Text.contains("load("));
}

Expected<std::vector<PythonFile>>
readPython(ArrayRef<std::pair<std::string, std::string>> Files) {
  if (Files.empty())
    return std::vector<PythonFile>();
  const ErrorOr<std::string> Python = sys::findProgramByName("python3");
  if (!Python)
    return failure("reading '" + Files.front().first +
                   "' needs python3 on PATH");
  json::Array Request;
  for (const auto &[Path, Text] : Files)
    Request.push_back(
        json::Object{{"path", json::fixUTF8(Path)}, {"hex", toHex(Text)}});
  std::string Asked;
  raw_string_ostream(Asked) << json::Value(std::move(Request));
  // No variable, package or file of the user's takes part.
  Expected<ProgramRun> Run = runProgram(
      {*Python, "-I", "-S", ownFile("share/cuda-tidy/reader")}, Asked);
  if (!Run)
    return Run.takeError();
  if (Run->Status != 0)
    return failure(
        "reading Python files needs Python 3.10 or later, and '" + *Python +
        "' has failed: " + StringRef(Run->Errors).rtrim().rsplit('\n').second);
  return json::parse<std::vector<PythonFile>>(Run->Output);
}

} // namespace cudatidy
