#include "models/Torch.h"

#include "cuda/Library.h"
#include "cuda/Spaces.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace cudatidy {

bool isOfTorch(const FunctionDecl &Callee) {
  return isLibrary(Callee) &&
         llvm::is_contained({"at", "c10", "torch", "caffe2"},
                            outermostNamespace(Callee));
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

static StringRef classOf(QualType Type) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  return Class ? nameOf(*Class) : "";
}

bool onlyDescribes(const FunctionDecl &Callee) {
  if (!isOfTorch(Callee) ||
      llvm::is_contained({"item", "equal", "allclose", "is_nonzero", "query"},
                         nameOf(Callee)))
    return false;
  const QualType Result = Callee.getReturnType();
  if (Result->isIntegralOrEnumerationType() || isSizeList(Result) ||
      llvm::is_contained({"Device", "TensorOptions", "TypeMeta", "optional",
                          "DeprecatedTypeProperties", "CUDAStream"},
                         classOf(Result)))
    return true;
  // The rest neither gets a tensor nor gives one.
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  return !nameOf(Callee).contains_insensitive("synchronize") &&
         !(Method && isTensor(Method->getParent())) &&
         !Result->isRecordType() &&
         llvm::none_of(Callee.parameters(), [](const ParmVarDecl *Each) {
           return Each->getType().getNonReferenceType()->isRecordType();
         });
}

/// For a TensorOptions, a Device or what they are made from. Nothing if it does
/// not name a device.
static std::optional<HostMemory>
deviceIn(const Expr *Options,
         llvm::function_ref<bool(const VarDecl &)> IsFixed) {
  Options = Options->IgnoreUnlessSpelledInSource()->IgnoreParenCasts();
  if (const auto *Made = dyn_cast<CXXConstructExpr>(Options))
    return Made->getNumArgs() ? deviceIn(Made->getArg(0), IsFixed)
                              : std::nullopt;
  if (isa<CXXDefaultArgExpr>(Options) ||
      StringRef(Options->getType().getCanonicalType().getAsString())
          .ends_with("ScalarType"))
    return std::nullopt;
  if (const auto *Name = dyn_cast<DeclRefExpr>(Options)) {
    const StringRef Word = nameOf(*Name->getDecl());
    if (Word == "kCUDA" || Word == "CUDA")
      return HostMemory::Device;
    if (Word == "kCPU" || Word == "CPU")
      return HostMemory::Automatic;
    const auto *Local = dyn_cast<VarDecl>(Name->getDecl());
    if (Local && Local->isLocalVarDecl() && Local->getInit() && IsFixed(*Local))
      return deviceIn(Local->getInit(), IsFixed);
  }
  const auto *Call = dyn_cast<CallExpr>(Options);
  const StringRef Setter = Call && Call->getDirectCallee() && Call->getNumArgs()
                               ? nameOf(*Call->getDirectCallee())
                               : "";
  const auto *Chain = dyn_cast<CXXMemberCallExpr>(Options);
  if (Setter == "device") {
    // Other options may have asked for pinned memory.
    const std::optional<HostMemory> Named = deviceIn(Call->getArg(0), IsFixed);
    return Named == HostMemory::Automatic && Chain &&
                   deviceIn(Chain->getImplicitObjectArgument(), IsFixed) ==
                       HostMemory::Unknown
               ? HostMemory::Unknown
               : Named;
  }
  if (Setter == "dtype" || Setter == "layout" || Setter == "requires_grad")
    return Chain ? deviceIn(Chain->getImplicitObjectArgument(), IsFixed)
                 : std::nullopt;
  return HostMemory::Unknown;
}

HostMemory
memoryOfNewTensor(const CallExpr &Call,
                  llvm::function_ref<bool(const VarDecl &)> IsFixed) {
  const StringRef Name = nameOf(*Call.getDirectCallee());
  const bool IsLikeAnother =
      Name.starts_with("new_") || Name.ends_with("_like");
  for (const Expr *Each : Call.arguments())
    if (classOf(Each->getType()) == "TensorOptions")
      return deviceIn(Each, IsFixed)
          .value_or(IsLikeAnother ? HostMemory::Unknown
                                  : HostMemory::Automatic);
  return HostMemory::Unknown;
}

} // namespace cudatidy
