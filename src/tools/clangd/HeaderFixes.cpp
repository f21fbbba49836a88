#include "tools/clangd/HeaderFixes.h"
#include "Check.h"
#include "compile/Files.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/FileSystem.h"

namespace json = llvm::json;

namespace cudatidy {
namespace {

/// clangd checks a file and publishes its findings on one thread.
std::vector<HeaderFix> &collected() {
  static thread_local std::vector<HeaderFix> Fixes;
  return Fixes;
}

/// None after text that is not ASCII, where editors count columns differently.
std::optional<json::Object> positionOf(SourceLocation Where,
                                       const SourceManager &Sources) {
  const unsigned Column = Sources.getSpellingColumnNumber(Where) - 1;
  if (!llvm::isASCII({Sources.getCharacterData(Where) - Column, Column}))
    return std::nullopt;
  return json::Object{{"line", Sources.getSpellingLineNumber(Where) - 1},
                      {"character", Column}};
}

/// Returns whether an editor can make the edit.
bool addEdit(HeaderFix &To, const FixItHint &Edit, const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  const CharSourceRange Range = Lexer::makeFileCharRange(
      Edit.RemoveRange, Sources, Context.getLangOpts());
  if (Range.isInvalid() || !json::isUTF8(Edit.CodeToInsert))
    return false;
  const FileID Id = Sources.getFileID(Range.getBegin());
  const OptionalFileEntryRef File = Sources.getFileEntryRefForID(Id);
  auto Start = positionOf(Range.getBegin(), Sources);
  auto End = positionOf(Range.getEnd(), Sources);
  if (!File || !Start || !End)
    return false;
  const std::string Path = absolutePath(File->getName());
  if (Id != Sources.getMainFileID())
    To.Headers.push_back({realPath(Path),
                          static_cast<uint64_t>(File->getSize()),
                          File->getModificationTime()});
  To.Changes.try_emplace(uriOf(Path), json::Array())
      .first->second.getAsArray()
      ->push_back(
          json::Object{{"range", json::Object{{"start", std::move(*Start)},
                                              {"end", std::move(*End)}}},
                       {"newText", Edit.CodeToInsert}});
  return true;
}

void collect(StringRef Check, SourceLocation Finding, const Fix &Edits,
             const ASTContext &Context) {
  const SourceManager &Sources = Context.getSourceManager();
  Finding = Sources.getFileLoc(Finding);
  if (!Sources.isWrittenInMainFile(Finding))
    return;
  HeaderFix New{
      Check.str(), Sources.getSpellingLineNumber(Finding) - 1, {}, {}};
  if (llvm::all_of(
          Edits,
          [&](const FixItHint &Each) { return addEdit(New, Each, Context); }) &&
      !New.Headers.empty())
    collected().push_back(std::move(New));
}

bool isUnchanged(const HeaderFix::Header &Seen) {
  llvm::sys::fs::file_status Now;
  return !llvm::sys::fs::status(Seen.Path, Now) && Now.getSize() == Seen.Size &&
         llvm::sys::toTimeT(Now.getLastModificationTime()) == Seen.Time;
}

} // namespace

void collectHeaderFixes() {
  static std::once_flag Once;
  std::call_once(Once, [] { Check::WatchFixOnNote = collect; });
  collected().clear();
}

void HeaderFixes::publish(StringRef Uri) {
  const std::scoped_lock Held(Lock);
  Published[realPath(pathInUri(Uri))] = collected();
}

void HeaderFixes::notice(StringRef Method, StringRef Uri) {
  const std::scoped_lock Held(Lock);
  if (Method == "textDocument/didChange")
    Unsaved.insert(realPath(pathInUri(Uri)));
  else if (Method == "textDocument/didSave" ||
           Method == "textDocument/didClose")
    Unsaved.erase(realPath(pathInUri(Uri)));
}

json::Array HeaderFixes::actionsFor(StringRef Uri,
                                    const json::Object &Diagnostic) {
  const json::Object *Range = Diagnostic.getObject("range");
  const json::Object *Start = Range ? Range->getObject("start") : nullptr;
  const std::scoped_lock Held(Lock);
  const auto IsCurrent = [&](const HeaderFix::Header &Each) {
    return !Unsaved.contains(Each.Path) && isUnchanged(Each);
  };
  json::Array Actions;
  for (const HeaderFix &Each : Published[realPath(pathInUri(Uri))])
    if (Start && Start->getInteger("line") == Each.Line &&
        Diagnostic.getString("code") == Each.Check &&
        llvm::all_of(Each.Headers, IsCurrent))
      Actions.push_back(json::Object{
          {"title", Each.Check},
          {"kind", "quickfix"},
          {"diagnostics", json::Array{json::Object(Diagnostic)}},
          {"edit", json::Object{{"changes", json::Object(Each.Changes)}}}});
  return Actions;
}

} // namespace cudatidy
