#include "report/Baseline.h"
#include "compile/Files.h"
#include "support/Json.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cudatidy {

static constexpr int64_t Version = 1;

/// The absolute folder of Path, without symbolic links like a finding's path.
static std::string folderOf(StringRef Path) {
  SmallString<256> Folder = sys::path::parent_path(Path), Real;
  if (Folder.empty())
    Folder = ".";
  return (sys::fs::real_path(Folder, Real) ? Folder : Real).str().str();
}

Expected<Baseline> Baseline::parse(StringRef Text, StringRef Folder) {
  if (Text.starts_with("\xFF\xFE") || Text.starts_with("\xFE\xFF"))
    return failure("it is UTF-16, not UTF-8");
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Document = parseJson(Text);
  if (!Document)
    return failure("bad JSON: " + toString(Document.takeError()));

  const json::Object *Top = Document->getAsObject();
  const auto Found = Top ? Top->getInteger("version") : std::nullopt;
  if (!Found)
    return failure("it has no \"version\" number");
  if (*Found != Version)
    return failure("it has version " + Twine(*Found) +
                   ", and this cuda-tidy reads version " + Twine(Version));
  const json::Array *Entries = Top->getArray("findings");
  if (!Entries)
    return failure("it has no \"findings\" list");

  Baseline Result(Folder);
  for (const auto &[Index, Entry] : enumerate(*Entries)) {
    Identity I;
    int64_t Count = 1;
    json::Path::Root Where("entry");
    json::ObjectMapper Fields(Entry, Where);
    if (!Fields || !Fields.map("file", I.File) ||
        !Fields.map("check", I.Check) || !Fields.map("function", I.Function) ||
        !Fields.map("code", I.Code) || !Fields.mapOptional("count", Count))
      return failure("finding " + Twine(Index + 1) + ": " +
                     toString(Where.getError()));
    if (Count < 0)
      return failure("finding " + Twine(Index + 1) + " has a negative count");
    I.Code = normalizeCode(I.Code);
    uint64_t &Total = Result.Counts[I];
    Total = SaturatingAdd(Total, static_cast<uint64_t>(Count));
  }
  return Result;
}

Expected<Baseline> Baseline::read(StringRef Path) {
  const auto Buffer = MemoryBuffer::getFile(Path);
  Expected<Baseline> Result =
      Buffer ? parse((*Buffer)->getBuffer(), folderOf(Path))
             : failure(Buffer.getError().message());
  if (!Result)
    return failure("cannot read the baseline '" + Path +
                   "': " + toString(Result.takeError()) +
                   "; write a new one with --write-baseline");
  return Result;
}

/// One finding a line, so that a diff shows what was accepted or mended.
static void print(const std::map<Identity, uint64_t> &Counts, raw_ostream &OS) {
  OS << "{\n  \"version\": " << Version << ",\n  \"findings\": [";
  StringRef Separator = "\n";
  for (const auto &[I, Count] : Counts) {
    OS << Separator << "    {\"file\": " << json::Value(I.File)
       << ", \"check\": " << json::Value(I.Check)
       << ", \"function\": " << json::Value(I.Function)
       << ", \"code\": " << json::Value(I.Code) << ", \"count\": " << Count
       << "}";
    Separator = ",\n";
  }
  OS << "\n  ]\n}\n";
}

Error Baseline::write(StringRef Path, ArrayRef<Finding> Findings) {
  const std::string Folder = folderOf(Path);
  std::map<Identity, uint64_t> Counts;
  for (const Finding &F : Findings)
    if (F.Check != ParseErrorCheck)
      ++Counts[identify(F, Folder)];
  std::string Text;
  raw_string_ostream OS(Text);
  print(Counts, OS);
  if (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path))
    return failure("cannot write the baseline '" + Path +
                   "': it is not a regular file");
  return writeFile(Path, Text);
}

/// A stored baseline may have a finding inside a helper, where one entry stands
/// for the findings at all of the helper's callers.
static bool isInHelper(const Message &Note) {
  return Note.Text == "the threads wait here" ||
         Note.Text == "the helper makes the access here";
}

unsigned
Baseline::filter(std::vector<Finding> &Findings,
                 function_ref<Finding(const Finding &)> AsStored) const {
  std::map<Identity, uint64_t> Left = Counts;
  const size_t Before = Findings.size();
  erase_if(Findings, [&](const Finding &Own) {
    const Finding F = AsStored ? AsStored(Own) : Own;
    for (const Message &Note : make_filter_range(F.Notes, isInHelper))
      if (Counts.count(
              identify({F.Check, F.Level, Note, {}, Note.Function}, Folder)))
        return true;
    const auto Entry = Left.find(identify(F, Folder));
    if (F.Check == ParseErrorCheck || Entry == Left.end() || !Entry->second)
      return false;
    --Entry->second;
    return true;
  });
  return Before - Findings.size();
}

} // namespace cudatidy
