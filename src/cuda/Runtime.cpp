#include "cuda/Runtime.h"

#include "cuda/Library.h"
#include "cuda/Spaces.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/StringMap.h"

namespace cudatidy {

std::optional<RuntimeForm> runtimeFormOf(const FunctionDecl &Callee) {
  using C = HostCall;
  using M = HostMemory;
  static const llvm::StringMap<RuntimeForm> Table = {
      {"cudaMalloc", {C::Allocate, "hb", M::Device}},
      {"cudaMallocAsync", {C::Allocate, "hb", M::Device}},
      {"cudaMallocFromPoolAsync", {C::Allocate, "hb", M::Device}},
      {"cudaMallocPitch", {C::Allocate, "h", M::Device}},
      {"cudaMallocHost", {C::Allocate, "hb", M::Pinned}},
      {"cudaHostAlloc", {C::Allocate, "hb", M::Pinned}},
      {"cudaMallocManaged", {C::Allocate, "hb", M::Managed}},
      {"malloc", {C::Allocate, "b", M::Malloc}},
      {"calloc", {C::Allocate, "", M::Malloc}},
      {"cudaFree", {C::Release, "t", M::Device}},
      {"cudaFreeAsync", {C::Release, "t", M::Device}},
      {"cudaFreeHost", {C::Release, "t", M::Pinned}},
      {"free", {C::Release, "t", M::Malloc}},
      {"cudaHostRegister", {C::Pin, "tb"}},
      {"cudaMemcpy", {C::Copy, "tfbg"}},
      {"cudaMemcpyAsync", {C::Copy, "tfbg"}},
      {"cudaMemcpy2D", {C::Copy, "t-f---g"}},
      {"cudaMemcpy2DAsync", {C::Copy, "t-f---g"}},
      {"cudaMemcpyToSymbol", {C::Copy, "-fb"}},
      {"cudaMemcpyToSymbolAsync", {C::Copy, "-fb"}},
      {"cudaMemcpyFromSymbol", {C::Copy, "t-b"}},
      {"cudaMemcpyFromSymbolAsync", {C::Copy, "t-b"}},
      {"cudaMemset", {C::Fill, "t-b"}},
      {"cudaMemsetAsync", {C::Fill, "t-b"}},
      {"cudaStreamCreate", {C::CreateStream, "h"}},
      {"cudaStreamCreateWithFlags", {C::CreateStream, "hg"}},
      {"cudaStreamCreateWithPriority", {C::CreateStream, "hg"}},
      {"cudaEventRecord", {C::Record, "h"}},
      {"cudaEventRecordWithFlags", {C::Record, "h"}},
      {"cudaStreamWaitEvent", {C::Enqueue, "-h"}},
      {"cudaStreamSynchronize", {C::Wait}},
      {"cudaStreamQuery", {C::Wait}},
      {"cudaEventSynchronize", {C::Wait, "h"}},
      {"cudaEventQuery", {C::Wait, "h"}},
      {"cudaDeviceSynchronize", {C::Wait}},
      {"cudaSetDevice", {C::ChooseDevice}},
      {"set_device", {C::ChooseDevice}},
      {"SetDevice", {C::ChooseDevice}},
      {"MaybeSetDevice", {C::ChooseDevice}},
  };
  // With per-thread default streams, macros add a suffix.
  StringRef Name = nameOf(Callee);
  if (Name.ends_with("_ptsz") || Name.ends_with("_ptds"))
    Name = Name.drop_back(5);
  const auto Known = Table.find(Name);
  if (Known == Table.end() || Callee.isCXXClassMember() || !isLibrary(Callee) ||
      Callee.getNumParams() < Known->second.Parameters.size())
    return std::nullopt;
  return Known->second;
}

bool mayWaitForDevice(const FunctionDecl &Callee) {
  const StringRef Name = nameOf(Callee), Namespace = outermostNamespace(Callee);
  if (!Namespace.empty())
    return Namespace != "std" && Namespace != "__gnu_cxx";
  return (Name.starts_with("cu") || Name.starts_with("nccl") ||
          Name.starts_with("npp")) &&
         llvm::none_of(std::array{"Error", "Create", "Attribute", "Advise",
                                  "Prefetch", "GetDevice", "Occupancy",
                                  "CallConfiguration", "ConfigureCall"},
                       [&](const char *Part) { return Name.contains(Part); });
}

bool concernsRuntime(const FunctionDecl &Callee) {
  if (const std::optional<RuntimeForm> Form = runtimeFormOf(Callee))
    return Form->Memory != HostMemory::Malloc;
  return llvm::any_of(Callee.parameters(), [](const ParmVarDecl *Each) {
    return isStream(Each->getType());
  });
}

bool isPageableContainer(const CXXRecordDecl *Class) {
  const auto *Instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(Class);
  if (!Instance || nameOf(*Class) != "vector" ||
      outermostNamespace(*Class) != "std")
    return false;
  const TemplateArgument &Last = Instance->getTemplateArgs().asArray().back();
  const CXXRecordDecl *Allocator = Last.getKind() == TemplateArgument::Type
                                       ? Last.getAsType()->getAsCXXRecordDecl()
                                       : nullptr;
  return Allocator && outermostNamespace(*Allocator) == "std";
}

bool isStream(QualType Type) {
  const CXXRecordDecl *Class =
      Type->isPointerType() ? Type->getPointeeCXXRecordDecl() : nullptr;
  return Class && nameOf(*Class) == "CUstream_st";
}

bool isTensor(const CXXRecordDecl *Class) {
  return Class &&
         (nameOf(*Class) == "Tensor" || nameOf(*Class) == "TensorBase") &&
         (outermostNamespace(*Class) == "at" ||
          outermostNamespace(*Class) == "torch");
}

bool isSizeList(QualType Type) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  const auto *Instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(Class);
  return Instance && outermostNamespace(*Class) == "c10" &&
         (nameOf(*Class) == "ArrayRef" ||
          nameOf(*Class) == "HeaderOnlyArrayRef") &&
         Instance->getTemplateArgs()[0].getAsType()->isIntegerType();
}

bool runsInDefaultStream(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || Call.getNumArgs() < 2 || Callee->isCXXClassMember() ||
      outermostNamespace(*Callee) != "thrust" || nameOf(*Callee).empty() ||
      nameOf(*Callee).starts_with("make_") || nameOf(*Callee) == "distance")
    return false;
  const QualType First = Call.getArg(0)->IgnoreParenImpCasts()->getType();
  const CXXRecordDecl *Policy = First->getAsCXXRecordDecl();
  return isFancyPointer(First) ||
         (Policy && StringRef(Policy->getQualifiedNameAsString())
                        .contains("cuda_cub::par_"));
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
