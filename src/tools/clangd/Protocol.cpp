// Amends what clangd tells the editor about findings and completions.
#include "Checks.h"
#include "compile/Files.h"
#include "compile/Installation.h"
#include "project/Python.h"
#include "tools/clangd/HeaderFixes.h"
#include "tools/clangd/Hooks.h"
#include "tools/clangd/Hovers.h"
#include "tools/clangd/PythonFiles.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cudatidy {
namespace {

/// The objects in an array, which may be missing.
SmallVector<json::Object *> objectsIn(json::Array *List) {
  SmallVector<json::Object *> Objects;
  if (List)
    for (json::Value &Each : *List)
      if (json::Object *Object = Each.getAsObject())
        Objects.push_back(Object);
  return Objects;
}

const CheckInfo *checkOf(const json::Object &Diagnostic) {
  const auto *Found = find_if(allChecks(), [&](const CheckInfo &Each) {
    return Diagnostic.getString("code") == Each.Name;
  });
  return Found == allChecks().end() ? nullptr : Found;
}

void amendDiagnostic(json::Object &Diagnostic) {
  constexpr int64_t Error = 1;
  const CheckInfo *Check = checkOf(Diagnostic);
  if (!Check)
    return;
  // It would lead to a page of LLVM's.
  Diagnostic.erase("codeDescription");
  SmallVector<StringRef> Texts = {Diagnostic.getString("message").value_or("")};
  for (const json::Object *Note :
       objectsIn(Diagnostic.getArray("relatedInformation")))
    Texts.push_back(Note->getString("message").value_or(""));
  // The classes are the protocol's error, warning and information.
  if (Diagnostic.getInteger("severity") != Error)
    Diagnostic["severity"] =
        Error + static_cast<int>(classOf(Check->Name, Texts));
}

/// clangd names a fix after its first edit, or after the warning.
void amendAction(json::Object &Action) {
  for (const json::Object *Diagnostic :
       objectsIn(Action.getArray("diagnostics")))
    if (const CheckInfo *Check = checkOf(*Diagnostic);
        Check && !Check->FixTitle.empty())
      Action["title"] = Check->FixTitle;
}

/// What to include in place of a header: nothing for one that nvcc includes by
/// itself, and cuda_fp16.h for cuda_fp16.hpp.
std::string publicHeaderFor(StringRef Name) {
  const auto Kit = expectedToOptional(findToolkit("", ""));
  const auto IsInToolkit = [&](StringRef Header) {
    return Kit && any_of(Kit->IncludeFolders, [&](StringRef Folder) {
             return sys::fs::exists(joinPath(Folder, Header));
           });
  };
  if (Name.contains("cuda_tidy_") ||
      (IsInToolkit(Name) &&
       any_of(
           ArrayRef<StringRef>({"crt/", "device_", "driver_", "sm_", "surface_",
                                "texture_", "vector_", "channel_",
                                "cuda_runtime", "cuda_device_runtime"}),
           [&](StringRef Start) { return Name.starts_with(Start); })))
    return "";
  return (Name.ends_with(".hpp") && IsInToolkit(Name.drop_back(2))
              ? Name.drop_back(2)
              : Name)
      .str();
}

void amendCompletion(json::Object &Item) {
  for (json::Object *Edit : objectsIn(Item.getArray("additionalTextEdits"))) {
    StringRef Text = Edit->getString("newText").value_or("").trim();
    if (!Text.consume_front("#include "))
      continue;
    const StringRef Name = Text.trim("<>\"");
    const std::string Public = publicHeaderFor(Name);
    if (!Public.empty()) {
      if (Public != Name)
        (*Edit)["newText"] = "#include <" + Public + ">\n";
      continue;
    }
    // The dot before a label says that a header will be included.
    if (StringRef Label = Item.getString("label").value_or("");
        Label.consume_front("•"))
      Item["label"] = " " + Label.str();
    Item.erase("additionalTextEdits");
    return;
  }
}

StringRef documentOf(json::Value &Params) {
  json::Object *All = Params.getAsObject();
  const json::Object *Document = All ? All->getObject("textDocument") : nullptr;
  return Document ? Document->getString("uri").value_or("") : "";
}

/// Stands between clangd and the editor, in both directions.
class AmendingTransport : public Transport, Transport::MessageHandler {
public:
  explicit AmendingTransport(std::unique_ptr<Transport> Stock)
      : Stock(std::move(Stock)) {}

  void notify(StringRef Method, json::Value Params) override {
    if (Method == "textDocument/publishDiagnostics") {
      json::Object &File = *Params.getAsObject();
      Fixes.publish(File.getString("uri").value_or(""));
      for (json::Object *Each : objectsIn(File.getArray("diagnostics")))
        amendDiagnostic(*Each);
    }
    const std::scoped_lock Held(Writing);
    Stock->notify(Method, std::move(Params));
  }

  void call(StringRef Method, json::Value Params, json::Value Id) override {
    const std::scoped_lock Held(Writing);
    Stock->call(Method, std::move(Params), std::move(Id));
  }

  void reply(json::Value Id, Expected<json::Value> Result) override {
    json::Value Added = takeAddition(Id);
    if (Result) {
      if (json::Array *Actions = Result->getAsArray(),
          *Own = Added.getAsArray();
          Actions && Own)
        Actions->insert(Actions->begin(), Own->begin(), Own->end());
      if (const std::string Cost =
              Added.getAsObject() ? Costs.takeTextAt(*Added.getAsObject()) : "";
          !Cost.empty())
        addToHover(*Result, Cost);
      for (json::Object *Each : objectsIn(Result->getAsArray()))
        amendAction(*Each);
      if (json::Object *Whole = Result->getAsObject()) {
        Costs.noticeEncoding(*Whole);
        for (json::Object *Each : objectsIn(Whole->getArray("items")))
          amendCompletion(*Each);
      }
    }
    const std::scoped_lock Held(Writing);
    Stock->reply(std::move(Id), std::move(Result));
  }

  Error loop(Transport::MessageHandler &Handler) override {
    Server = &Handler;
    return Stock->loop(*this);
  }

private:
  bool onNotify(StringRef Method, json::Value Params) override {
    if (isPython(documentOf(Params))) {
      Python.notice(Method, *Params.getAsObject(), Costs.encoding());
      return true;
    }
    Fixes.notice(Method, documentOf(Params));
    return Server->onNotify(Method, std::move(Params));
  }

  bool onCall(StringRef Method, json::Value Params, json::Value Id) override {
    const StringRef Uri = documentOf(Params);
    if (isPython(Uri)) {
      reply(std::move(Id), json::Value(nullptr));
      return true;
    }
    if (Method == "textDocument/codeAction" && !Uri.empty())
      if (json::Object *Context = Params.getAsObject()->getObject("context")) {
        json::Array Actions;
        for (const json::Object *Each :
             objectsIn(Context->getArray("diagnostics")))
          for (json::Value &Action : Fixes.actionsFor(Uri, *Each))
            Actions.push_back(std::move(Action));
        const std::scoped_lock Held(Lock);
        ToAdd.emplace_back(Id, std::move(Actions));
      }
    if (Method == "textDocument/hover" && !Uri.empty())
      if (const json::Object *Position =
              Params.getAsObject()->getObject("position")) {
        const std::scoped_lock Held(Lock);
        ToAdd.emplace_back(Id, json::Object(*Position));
      }
    return Server->onCall(Method, std::move(Params), std::move(Id));
  }

  bool onReply(json::Value Id, Expected<json::Value> Result) override {
    return Server->onReply(std::move(Id), std::move(Result));
  }

  json::Value takeAddition(const json::Value &Id) {
    const std::scoped_lock Held(Lock);
    const auto Found =
        find_if(ToAdd, [&](const auto &Each) { return Each.first == Id; });
    if (Found == ToAdd.end())
      return nullptr;
    json::Value Addition = std::move(Found->second);
    ToAdd.erase(Found);
    return Addition;
  }

  std::unique_ptr<Transport> Stock;
  Transport::MessageHandler *Server = nullptr;
  HeaderFixes Fixes;
  Hovers Costs;
  std::mutex Lock, Writing;
  /// Our own actions, or the position of a hover, for each request that clangd
  /// has yet to answer.
  std::vector<std::pair<json::Value, json::Value>> ToAdd;
  PythonFiles Python{[this](json::Value Params) {
    const std::scoped_lock Held(Writing);
    Stock->notify("textDocument/publishDiagnostics", std::move(Params));
  }};
};

} // namespace

std::unique_ptr<Transport> newTransport(std::FILE *In, raw_ostream &Out,
                                        raw_ostream *Mirror, bool Pretty,
                                        int Style) {
  return std::make_unique<AmendingTransport>(
      stock::newTransport(In, Out, Mirror, Pretty, Style));
}

} // namespace cudatidy
