#include "report/Identity.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MD5.h"
#include <filesystem>
#include <map>

using namespace llvm;

namespace cudatidy {

std::string toUtf8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

static bool isWordCharacter(char C) { return isAlnum(C) || C == '_'; }

std::string normalizeCode(StringRef Line) {
  Line.consume_front("\xEF\xBB\xBF");
  std::string Code;
  bool AfterSpace = false;
  for (const char C : Line.split("//").first) {
    if (!isSpace(C)) {
      if (AfterSpace && !Code.empty() && isWordCharacter(Code.back()) &&
          isWordCharacter(C))
        Code += ' ';
      Code += C;
    }
    AfterSpace = isSpace(C);
  }
  return toUtf8(Code);
}

Identity identify(const Finding &F, StringRef Folder) {
  const std::filesystem::path File = F.Warning.Where.File;
  return {toUtf8(File.lexically_proximate(Folder.str()).generic_string()),
          F.Check, toUtf8(F.Function), normalizeCode(F.Warning.Where.LineText)};
}

std::string hashParts(ArrayRef<StringRef> Parts) {
  MD5 Hash;
  for (const StringRef Part : Parts) {
    Hash.update(Part);
    Hash.update(StringRef("\0", 1));
  }
  return Hash.final().digest().str().str();
}

std::vector<std::string> fingerprints(ArrayRef<Finding> Findings,
                                      StringRef Folder) {
  std::map<std::string, unsigned> Seen;
  std::vector<std::string> Result;
  for (const Finding &F : Findings) {
    const Identity I = identify(F, Folder);
    const std::string Hash = hashParts({I.File, I.Check, I.Function, I.Code});
    Result.push_back(Hash + ":" + std::to_string(++Seen[Hash]));
  }
  return Result;
}

} // namespace cudatidy
