#include "project/Sources.h"
#include "compile/Command.h"
#include "compile/Files.h"
#include "project/Words.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace cudatidy {

void findFiles(StringRef Folder, std::vector<std::string> &Files,
               size_t Limit) {
  for (std::string &Each : listFolder(Folder)) {
    const StringRef Name = path::filename(Each);
    if (Name.starts_with("."))
      continue;
    if (fs::get_file_type(Each, /*Follow=*/false) !=
        fs::file_type::directory_file) {
      Files.push_back(std::move(Each));
    } else if (Files.size() < Limit && Name != "site-packages" &&
               Name != "node_modules" &&
               !fs::exists(joinPath(Each, "CMakeCache.txt"))) {
      findFiles(Each, Files, Limit);
    }
  }
}

bool isSource(StringRef File) { return File.ends_with_insensitive(".cu"); }

/// Whether a line of code has `__global__`, and a body follows before any `;`.
static bool definesKernel(StringRef Text) {
  for (size_t At = Text.find("__global__"); At != StringRef::npos;
       At = Text.find("__global__", At + 1)) {
    const StringRef Line = Text.slice(Text.rfind('\n', At) + 1, At).ltrim();
    if (!Line.contains("//") && !Line.starts_with("#") &&
        !Line.starts_with("*") &&
        Text.substr(Text.find_first_of("{;", At)).starts_with("{"))
      return true;
  }
  return false;
}

bool hasDeviceSyntax(StringRef Text) {
  if (!Text.contains("__global__") && !Text.contains("<<<") &&
      !Text.contains("threadIdx"))
    return false;
  // Comments and strings do not count; a source for NVRTC may stand in one.
  const std::string Code = codeOf(Text);
  return definesKernel(Code) || StringRef(Code).contains("threadIdx.") ||
         (StringRef(Code).contains("<<<") && StringRef(Code).contains(">>>"));
}

bool isCudaHeader(StringRef File) {
  if (hasCudaExtension(File))
    return !isSource(File);
  // Notes, scripts, templates and nvcc's output may quote a kernel. So may a
  // source in another language, which starts much as a header does.
  constexpr uint64_t LargestHeader = 4 << 20;
  const std::string Extension = path::extension(File).lower();
  uint64_t Size = 0;
  if (hasCppExtension(File) || Extension.empty() || Extension.back() == '~' ||
      is_contained({".c", ".hip", ".in", ".jinja", ".j2", ".txt", ".md", ".dox",
                    ".ii", ".orig", ".bak", ".rs", ".go", ".js", ".ts", ".py",
                    ".java", ".cs"},
                   Extension) ||
      fs::file_size(File, Size) || Size > LargestHeader)
    return false;
  const std::string Text = expectedToOptional(readText(File)).value_or("");
  const auto Starts = [&](StringRef Word) {
    return StringRef(Text).ltrim().starts_with(Word);
  };
  const std::initializer_list<StringRef> Openings = {
      "//",       "/*",        "#pragma", "#if",    "#include", "#define",
      "template", "namespace", "static",  "extern", "__"};
  return (StringRef(Extension).starts_with(".h") ? Extension != ".html"
                                                 : any_of(Openings, Starts)) &&
         definesKernel(Text);
}

/// Whether a word between two texts stands as in `void k(` or `DECLARE(T, k)`.
static bool isDeclarator(StringRef Before, StringRef After) {
  Before = Before.rtrim();
  After = After.ltrim();
  if (After.starts_with("(") || After.starts_with("<"))
    return !After.starts_with("<<") && !Before.ends_with("->") &&
           !Before.empty() && !StringRef(";{}(,=.").contains(Before.back());
  const StringRef Line = Before.substr(Before.rfind('\n') + 1);
  const StringRef Callee = Line.substr(0, Line.rfind('(')).rtrim();
  return Line.contains("define") ||
         (!Callee.empty() && isUpper(Callee.back())) || After.starts_with(")(");
}

bool mayDeclare(StringRef Text, StringRef Name) {
  for (size_t At = Text.find(Name); At != StringRef::npos;
       At = Text.find(Name, At + 1)) {
    const StringRef Before = Text.take_front(At),
                    After = Text.substr(At + Name.size());
    if (Before.ends_with(utostr(Name.size())) ||
        (none_of(Before.take_back(), isInWord) &&
         none_of(After.take_front(), isInWord) && isDeclarator(Before, After)))
      return true;
  }
  return false;
}

} // namespace cudatidy
