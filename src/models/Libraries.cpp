#include "models/Libraries.h"

#include "cuda/Library.h"
#include "cuda/Spaces.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Expr.h"

namespace cudatidy {

bool takesHandle(const FunctionDecl &Callee) {
  if (Callee.getNumParams() < 2 || !isLibrary(Callee) ||
      Callee.isCXXClassMember())
    return false;
  const QualType First = Callee.getParamDecl(0)->getType();
  const CXXRecordDecl *Class =
      First->isPointerType() ? First->getPointeeCXXRecordDecl() : nullptr;
  return Class ? llvm::is_contained({"cublasContext", "cudnnContext",
                                     "cusparseContext", "cusolverDnContext",
                                     "curandGenerator_st"},
                                    nameOf(*Class))
               : nameOf(Callee).starts_with("cufftExec");
}

static StringRef ownerOf(const ParmVarDecl &Parameter) {
  return nameOf(*cast<FunctionDecl>(Parameter.getDeclContext()));
}

bool isOperand(const ParmVarDecl &Parameter) {
  const StringRef Name = nameOf(Parameter), Function = ownerOf(Parameter);
  return Parameter.getType()->isPointerType() &&
         ((Function.starts_with("cublas") &&
           llvm::is_contained({"A", "B", "C", "x", "y"}, Name)) ||
          (Function.starts_with("cufft") &&
           (Name == "idata" || Name == "odata")));
}

bool returnsEarly(const FunctionDecl &Callee) {
  // The pointer mode says whether cuBLAS gives a result to the host.
  return nameOf(Callee).starts_with("cudnn") ||
         nameOf(Callee).starts_with("cufft") ||
         (nameOf(Callee).starts_with("cublas") &&
          llvm::none_of(Callee.parameters(), [](const ParmVarDecl *Each) {
            return nameOf(*Each) == "result";
          }));
}

std::optional<MatrixForm> matrixFormOf(const ParmVarDecl &Parameter) {
  const StringRef Name = nameOf(Parameter), Function = ownerOf(Parameter);
  if (Name == "A" && Function.contains("gemv"))
    return MatrixForm{"m", "n", "lda", "", "", "strideA"};
  if (!Function.contains_insensitive("gemm"))
    return std::nullopt;
  if (Name == "A")
    return MatrixForm{"m", "k", "lda", "transa", "Atype", "strideA"};
  if (Name == "B")
    return MatrixForm{"k", "n", "ldb", "transb", "Btype", "strideB"};
  return MatrixForm{"m", "n", "ldc", "", "Ctype", "strideC"};
}

int64_t bytesOfDataType(int64_t Type) {
  // From CUDA_R_32F to CUDA_C_16BF in library_types.h.
  constexpr std::array<int64_t, 16> Bytes = {4, 8, 2, 1, 8, 16, 4, 2,
                                             1, 2, 4, 8, 4, 8,  2, 4};
  return Type >= 0 && Type < 16 ? Bytes[Type] : 0;
}

static std::string typeOfFirst(const CallExpr &Call) {
  return Call.getArg(0)
      ->IgnoreParenImpCasts()
      ->getType()
      .getCanonicalType()
      .getAsString();
}

/// Each algorithm has an overload that takes an execution policy.
static bool isAlgorithm(const FunctionDecl &Callee) {
  return llvm::any_of(
      Callee.getDeclContext()->getRedeclContext()->lookup(Callee.getDeclName()),
      [](const NamedDecl *Each) {
        const FunctionDecl *Overload = Each->getAsFunction();
        return Overload && Overload->getNumParams() > 1 &&
               StringRef(Overload->getParamDecl(0)->getType().getAsString())
                   .contains("execution_policy_base");
      });
}

ThrustCall thrustCallOf(const CallExpr &Call) {
  if (Call.getNumArgs() < 2 || !isAlgorithm(*Call.getDirectCallee()))
    return ThrustCall::QueuesNothing;
  const QualType First = Call.getArg(0)->IgnoreParenImpCasts()->getType();
  const std::string Text = typeOfFirst(Call);
  const StringRef Name = Text;
  if (Name.contains("execute_on_stream"))
    return ThrustCall::InGivenStream;
  if (Name.contains("cuda_cub::par_") ||
      (isFancyPointer(First) &&
       (Name.contains("device_ptr") || Name.contains("cuda_cub"))))
    return ThrustCall::InDefaultStream;
  return ThrustCall::Unknown;
}

bool skipsWait(const CallExpr &Algorithm) {
  return StringRef(typeOfFirst(Algorithm)).contains("nosync");
}

bool mayWaitForDevice(const FunctionDecl &Callee) {
  const StringRef Name = nameOf(Callee), Namespace = outermostNamespace(Callee);
  // These run code of the project's, or wait for a thread that does.
  if (Namespace == "std" || Namespace == "__gnu_cxx")
    return Callee.getOverloadedOperator() == OO_Call || Name == "join" ||
           Name.starts_with("wait");
  return !Namespace.empty() || Name.starts_with("cu") ||
         Name.starts_with("nccl") || Name.starts_with("npp");
}

HostMemory memoryOfContainer(const CXXRecordDecl *Class) {
  const auto *Instance =
      dyn_cast_or_null<ClassTemplateSpecializationDecl>(Class);
  if (!Instance ||
      !llvm::is_contained({"std", "thrust"}, outermostNamespace(*Class)) ||
      !llvm::is_contained(
          {"vector", "host_vector", "device_vector", "vector_base"},
          nameOf(*Class)))
    return HostMemory::Unknown;
  const TemplateArgument &Last = Instance->getTemplateArgs().asArray().back();
  const CXXRecordDecl *Allocator = Last.getKind() == TemplateArgument::Type
                                       ? Last.getAsType()->getAsCXXRecordDecl()
                                       : nullptr;
  if (!Allocator)
    return HostMemory::Unknown;
  if (outermostNamespace(*Allocator) == "std")
    return HostMemory::Automatic;
  return outermostNamespace(*Allocator) == "thrust" &&
                 nameOf(*Allocator) == "device_allocator"
             ? HostMemory::Device
             : HostMemory::Unknown;
}

} // namespace cudatidy
