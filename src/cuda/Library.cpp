#include "cuda/Library.h"

#include "cuda/Atomics.h"
#include "cuda/Spaces.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringSet.h"

namespace cudatidy {

bool isFancyPointer(QualType Type) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  return Class && outermostNamespace(*Class) == "thrust" &&
         (nameOf(*Class) == "device_ptr" || nameOf(*Class) == "pointer" ||
          nameOf(*Class) == "normal_iterator");
}

bool isThrustVector(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl());
  return Class && nameOf(*Class) == "device_vector" &&
         outermostNamespace(*Class) == "thrust";
}

static bool isFancyReference(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type->getAsCXXRecordDecl());
  return Class && outermostNamespace(*Class) == "thrust" &&
         nameOf(*Class) == "device_reference";
}

QualType referredType(QualType Type) {
  return isFancyReference(Type)
             ? cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl())
                   ->getTemplateArgs()[0]
                   .getAsType()
             : Type;
}

bool isNumberClass(const CXXRecordDecl &Class) {
  return nameOf(Class).starts_with("__half") ||
         nameOf(Class).starts_with("__nv_");
}

bool isRandomState(QualType Type) {
  const CXXRecordDecl *Class =
      Type->isPointerType() ? Type->getPointeeCXXRecordDecl() : nullptr;
  return Class && nameOf(*Class).starts_with("curandState") &&
         nameOf(*Class) != "curandStateMtgp32";
}

static bool namesStorage(StringRef Name) {
  static const llvm::StringSet<> Names = {
      "data",        "dataptr",    "constdataptr", "mutabledataptr",
      "mutabledata", "constdata",  "get",          "getdata",
      "getdataptr",  "getptr",     "getpointer",   "ptr",
      "dptr",        "raw",        "rawptr",       "rawdata",
      "deviceptr",   "devicedata", "datahandle",   "begin",
      "cbegin"};
  std::string Plain = Name.lower();
  llvm::erase(Plain, '_');
  return Names.contains(Plain);
}

static Behaviour methodBehaviour(const CXXMethodDecl &Method) {
  static const llvm::StringSet<> Views = {"contiguous", "detach",  "flatten",
                                          "reshape",    "squeeze", "unsqueeze",
                                          "view",       "view_as"};
  static const llvm::StringSet<> Functors = {
      "plus",     "minus",        "multiplies", "divides", "maximum",
      "minimum",  "less",         "less_equal", "greater", "greater_equal",
      "equal_to", "not_equal_to", "bit_and",    "bit_or",  "bit_xor"};
  const QualType Result = Method.getReturnType();
  const StringRef Name = nameOf(Method);
  const bool Converts = isa<CXXConversionDecl>(Method);
  if ((Result->isPointerType() || isFancyPointer(Result) || Name == "begin") &&
      Method.getMinRequiredArguments() == 0 && (Converts || namesStorage(Name)))
    return Behaviour::Storage;
  if (const CXXRecordDecl *Class = Result->getAsCXXRecordDecl())
    if ((Converts || Views.contains(Name)) && copySharesStorage(*Class))
      return Behaviour::Identity;
  const StringRef Owner = nameOf(*Method.getParent());
  if (Method.getOverloadedOperator() == OO_Subscript && isSystem(Method) &&
      (isFancyReference(Result) ||
       (Result->isReferenceType() &&
        llvm::is_contained({"vector", "vector_base", "span", "unique_ptr"},
                           Owner))))
    return Behaviour::Subscript;
  if (Method.getOverloadedOperator() == OO_Call && Functors.contains(Owner) &&
      isLibrary(Method))
    return Behaviour::Functor;
  if (Method.getOverloadedOperator() == OO_Amp && Method.param_empty() &&
      isFancyPointer(Result))
    return Behaviour::Identity;
  return Behaviour::Unknown;
}

static bool takesOnlyValues(const FunctionDecl &Function) {
  return !Function.isVariadic() &&
         llvm::none_of(Function.parameters(), [](const ParmVarDecl *P) {
           const QualType Type = P->getType();
           return Type->isPointerType() ||
                  (Type->isReferenceType() &&
                   !Type.getNonReferenceType().isConstQualified());
         });
}

static Behaviour libraryBehaviour(const FunctionDecl &Function) {
  static const llvm::StringMap<Behaviour> Table = {
      {"move", Behaviour::Identity},
      {"forward", Behaviour::Identity},
      {"as_const", Behaviour::Identity},
      {"addressof", Behaviour::Identity},
      {"launder", Behaviour::Identity},
      {"__builtin_expect", Behaviour::Identity},
      {"__builtin_assume_aligned", Behaviour::Identity},
      {"swap", Behaviour::Swap},
      {"min", Behaviour::Min},
      {"umin", Behaviour::Min},
      {"max", Behaviour::Max},
      {"umax", Behaviour::Max},
      {"__mul24", Behaviour::Multiply},
      {"__umul24", Behaviour::Multiply},
      {"__umulhi", Behaviour::MultiplyHigh},
      {"ceil_div", Behaviour::DivideUp},
      {"__popc", Behaviour::CountOnes},
      {"__popcll", Behaviour::CountOnes},
      {"__ldg", Behaviour::NonCoherentLoad},
      {"__ldca", Behaviour::Load},
      {"__ldcg", Behaviour::Load},
      {"__ldcs", Behaviour::Load},
      {"__ldcv", Behaviour::Load},
      {"__ldlu", Behaviour::Load},
      {"__stcg", Behaviour::Store},
      {"__stcs", Behaviour::Store},
      {"__stwb", Behaviour::Store},
      {"__stwt", Behaviour::Store},
      {"__pipeline_memcpy_async", Behaviour::AsyncCopy},
      {"memcpy", Behaviour::Copy},
      {"memset", Behaviour::Fill},
      {"__byte_perm", Behaviour::PermuteBytes},
      {"memcpy_async", Behaviour::AsyncCopy},
      {"load_matrix_sync", Behaviour::MatrixLoad},
      {"store_matrix_sync", Behaviour::MatrixStore},
      {"mma_sync", Behaviour::MatrixProduct},
      {"__cvta_generic_to_shared", Behaviour::SharedAddress},
      {"__nvvm_get_smem_pointer", Behaviour::SharedAddress},
      {"clock", Behaviour::Varying},
      {"clock64", Behaviour::Varying},
      {"invoke_one", Behaviour::InvokeOne},
      {"__activemask", Behaviour::ActiveMask},
      {"cudaMemcpyToSymbol", Behaviour::CopyToSymbol},
      {"cudaMemcpyToSymbolAsync", Behaviour::CopyToSymbol},
      {"cudaGetFuncBySymbol", Behaviour::KernelHandle},
      {"cudaGetKernel", Behaviour::KernelHandle},
      {"malloc", Behaviour::HostAllocation},
      {"calloc", Behaviour::HostAllocation},
      {"__builtin_assume", Behaviour::Assume},
      {"__trap", Behaviour::Abort},
      {"__assert_fail", Behaviour::Abort},
      {"__assertfail", Behaviour::Abort},
  };
  const StringRef Name = nameOf(Function);
  if (const auto Known = Table.find(Name); Known != Table.end())
    return Name == "move" && Function.getNumParams() != 1 ? Behaviour::Unknown
                                                          : Known->second;
  if (CXXOperatorCallExpr::isAssignmentOp(Function.getOverloadedOperator()) &&
      Function.getNumParams() == 2)
    if (const CXXRecordDecl *Class =
            Function.getParamDecl(0)->getType()->getPointeeCXXRecordDecl();
        Class && isNumberClass(*Class))
      return Behaviour::Update;
  if (atomicFormOf(Function) && Function.getNumParams() > 0 &&
      Function.getParamDecl(0)->getType()->isPointerType())
    return Behaviour::Atomic;
  if (llvm::any_of(Function.parameters(), [](const ParmVarDecl *Each) {
        return isRandomState(Each->getType());
      }))
    return Behaviour::Random;
  if (Name.starts_with("tex") && !Function.getReturnType()->isVoidType())
    return Behaviour::Fetch;
  if (Name.starts_with("get_sreg_"))
    return Behaviour::ReadRegister;
  // Without arguments, a function can only report some hidden state.
  const StringRef Namespace = outermostNamespace(Function);
  return Function.getNumParams() > 0 && takesOnlyValues(Function) &&
                 !Function.getReturnType()->isPointerType() &&
                 !Function.getReturnType()->isReferenceType() &&
                 (Namespace.empty() || Namespace == "std") &&
                 !Name.starts_with("__shfl") && !Name.starts_with("__nvvm") &&
                 Name != "__any" && Name != "__all" && Name != "__ballot"
             ? Behaviour::Pure
             : Behaviour::Unknown;
}

Behaviour behaviourOf(const FunctionDecl &Function) {
  if (Function.isNoReturn())
    return Behaviour::Abort;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Function))
    return Method->isStatic() ? Behaviour::Unknown : methodBehaviour(*Method);
  const StringRef Name = nameOf(Function);
  if (Name == "raw_pointer_cast" || Name == "device_pointer_cast")
    return Behaviour::Identity;
  if (Function.getNumParams() == 1 && namesStorage(Name) && Name != "get" &&
      Function.getReturnType()->isPointerType() &&
      Function.getParamDecl(0)->getType().getNonReferenceType()->isRecordType())
    return Behaviour::Storage;
  return isLibrary(Function) ? libraryBehaviour(Function) : Behaviour::Unknown;
}

bool copySharesStorage(const CXXRecordDecl &Class) {
  const CXXRecordDecl *Definition = Class.getDefinition();
  if (!Definition || Definition->isInvalidDecl() ||
      Definition->isDependentType())
    return false;
  const StringRef Name = nameOf(Class);
  if (Definition->isTriviallyCopyable() || Name == "shared_ptr" ||
      Name == "intrusive_ptr")
    return true;
  const auto Counts = [](QualType Type) {
    const CXXRecordDecl *Part = Type->getAsCXXRecordDecl();
    return Part && Part->hasDefinition() && !Part->isTriviallyCopyable() &&
           copySharesStorage(*Part);
  };
  // A class that holds a counted reference shares what that refers to.
  return llvm::any_of(Definition->bases(),
                      [&](const auto &B) { return Counts(B.getType()); }) ||
         llvm::any_of(Definition->fields(),
                      [&](const auto *F) { return Counts(F->getType()); });
}

} // namespace cudatidy
