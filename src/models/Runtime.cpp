#include "models/Runtime.h"

#include "cuda/Spaces.h"
#include "models/Libraries.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace cudatidy {

static void addCalls(llvm::StringMap<RuntimeForm> &Table, StringRef Names,
                     RuntimeForm Form) {
  const auto Add = [&](const Twine &Name) {
    Table[Name.str()] = Form;
    if (Form.Kind >= HostCall::Copy && Form.Kind <= HostCall::Work)
      (Table[(Name + "Async").str()] = Form).IsAsync = true;
  };
  for (StringRef Name : llvm::split(Names, ' ')) {
    if (Name.consume_front("::")) {
      Add(Name);
      continue;
    }
    Add("cuda" + Name);
    Add("cu" + Name);
  }
}

static const llvm::StringMap<RuntimeForm> &table() {
  static const llvm::StringMap<RuntimeForm> Table = [] {
    using C = HostCall;
    using M = HostMemory;
    constexpr bool Early = true;
    llvm::StringMap<RuntimeForm> Made;
#define CALLS(Names, ...) addCalls(Made, Names, {__VA_ARGS__});
#include "models/Runtime.def"
    return Made;
  }();
  return Table;
}

std::optional<RuntimeForm> runtimeFormOf(const FunctionDecl &Callee) {
  // Macros add a version, and a suffix for per-thread default streams.
  StringRef Name = nameOf(Callee);
  for (const StringRef Suffix : {"_ptsz", "_ptds", "_v2", "_v3", "_v4"})
    Name.consume_back(Suffix);
  const auto Known = table().find(Name);
  if (Known == table().end() || Callee.isCXXClassMember() || !isLibrary(Callee))
    return std::nullopt;
  return Known->second;
}

bool allocatesForDevice(const FunctionDecl &Callee) {
  const std::optional<RuntimeForm> Form = runtimeFormOf(Callee);
  return Form && Form->Kind == HostCall::Allocate &&
         !isPageable(Form->Memory) && Callee.getNumParams() >= 2;
}

static bool matters(const RuntimeForm &Form) {
  return Form.Memory != HostMemory::Malloc && Form.Kind != HostCall::Inert;
}

bool concernsRuntime(const FunctionDecl &Callee) {
  if (const std::optional<RuntimeForm> Form = runtimeFormOf(Callee))
    return matters(*Form);
  return takesHandle(Callee) ||
         llvm::any_of(Callee.parameters(), [](const ParmVarDecl *Each) {
           return isStream(Each->getType());
         });
}

std::vector<std::string> runtimeNames() {
  std::vector<std::string> Names;
  for (const auto &[Name, Form] : table())
    if (matters(Form) && Form.Kind != HostCall::ChooseDevice)
      Names.push_back(Name.str());
  return Names;
}

bool isStream(QualType Type) {
  const CXXRecordDecl *Class =
      Type->isPointerType() ? Type->getPointeeCXXRecordDecl() : nullptr;
  return Class && nameOf(*Class) == "CUstream_st";
}

bool isStatus(QualType Type) {
  const auto *Values = dyn_cast_or_null<EnumDecl>(Type->getAsTagDecl());
  if (!Values || Values->enumerators().empty())
    return false;
  const StringRef Name = nameOf(**Values->enumerator_begin());
  return Name.ends_with_insensitive("success") &&
         (Name.starts_with_insensitive("cu") ||
          Name.starts_with_insensitive("nv") || Name.starts_with("nccl"));
}

} // namespace cudatidy
