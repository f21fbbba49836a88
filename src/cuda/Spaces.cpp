#include "cuda/Spaces.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/Path.h"

namespace cudatidy {

template <class Attribute>
static bool isMarked(const Decl &D, StringRef Annotation) {
  if (!D.hasAttrs())
    return false;
  return llvm::any_of(D.attrs(), [&](const Attr *A) {
    if (const auto *Note = dyn_cast<AnnotateAttr>(A))
      return Note->getAnnotation() == Annotation;
    return isa<Attribute>(A) && !A->isImplicit();
  });
}

static const FunctionDecl *lambdaParent(const FunctionDecl &Function) {
  return isLambdaCallOperator(&Function)
             ? dyn_cast<FunctionDecl>(Function.getParent()->getParent())
             : nullptr;
}

bool isKernel(const FunctionDecl &Function) {
  return Function.hasAttr<CUDAGlobalAttr>();
}

bool runsOnDevice(const FunctionDecl &Function) {
  if (isKernel(Function) || isMarked<CUDADeviceAttr>(Function, "cuda.device"))
    return true;
  const FunctionDecl *Parent = lambdaParent(Function);
  return Parent && runsOnDevice(*Parent);
}

bool runsOnlyOnDevice(const FunctionDecl &Function) {
  if (isMarked<CUDAHostAttr>(Function, "cuda.host"))
    return false;
  const FunctionDecl *Parent = lambdaParent(Function);
  return Parent && runsOnDevice(*Parent) ? runsOnlyOnDevice(*Parent)
                                         : runsOnDevice(Function);
}

bool isManaged(const VarDecl &Variable) {
  return isMarked<HIPManagedAttr>(Variable, "cuda.managed");
}

bool isConstant(const VarDecl &Variable) {
  return isMarked<CUDAConstantAttr>(Variable, "cuda.constant");
}

MemorySpace memorySpace(const VarDecl &Variable) {
  if (isMarked<CUDASharedAttr>(Variable, "cuda.shared"))
    return MemorySpace::Shared;
  if (Variable.hasLocalStorage())
    return MemorySpace::Private;
  if (isMarked<CUDADeviceAttr>(Variable, "cuda.device") ||
      isConstant(Variable) || isManaged(Variable))
    return MemorySpace::Device;
  return MemorySpace::Host;
}

bool promisesRestrict(const ValueDecl &Variable) {
  const auto *Owner = dyn_cast<FunctionDecl>(Variable.getDeclContext());
  return isRestrict(Variable.getType()) ||
         (isa<ParmVarDecl>(Variable) && Variable.getType()->isPointerType() &&
          Owner && isKernel(*Owner) &&
          Variable.getASTContext()
              .Idents.get("__CUDA_TIDY_RESTRICT__")
              .hasMacroDefinition());
}

bool isRestrict(QualType Type) {
  return !Type.isNull() && Type.getCanonicalType().isRestrictQualified();
}

unsigned launchBound(const FunctionDecl &Kernel) {
  const auto *Bounds = Kernel.getAttr<CUDALaunchBoundsAttr>();
  Expr::EvalResult Threads;
  if (!Bounds || Bounds->getMaxThreads()->isValueDependent() ||
      !Bounds->getMaxThreads()->EvaluateAsInt(Threads, Kernel.getASTContext()))
    return 0;
  return Threads.Val.getInt().getLimitedValue(1024);
}

/// Three numbers of an annotation, from the Firstth on; 1 for those that it
/// lacks.
static std::optional<std::array<int64_t, 3>>
tripleOf(const FunctionDecl &Kernel, StringRef Annotation, unsigned First) {
  for (const auto *Given : Kernel.specific_attrs<AnnotateAttr>()) {
    if (Given->getAnnotation() != Annotation)
      continue;
    std::array<int64_t, 3> Size = {1, 1, 1};
    for (auto [Axis, Argument] :
         llvm::zip(Size, llvm::drop_begin(Given->args(),
                                          std::min(First, Given->args_size()))))
      if (Expr::EvalResult Value;
          !Argument->isValueDependent() &&
          Argument->EvaluateAsInt(Value, Kernel.getASTContext()))
        Axis = Value.Val.getInt().getExtValue();
    return Size;
  }
  return std::nullopt;
}

std::optional<std::array<int64_t, 3>> fixedBlock(const FunctionDecl &Kernel) {
  return tripleOf(Kernel, "cuda.block_size", 0);
}

std::array<int64_t, 3> clusterSize(const FunctionDecl &Kernel) {
  return tripleOf(Kernel, "cuda.cluster_dims", 0)
      .value_or(tripleOf(Kernel, "cuda.block_size", 3)
                    .value_or(std::array<int64_t, 3>{1, 1, 1}));
}

bool isSystem(const Decl &Declaration) {
  const SourceLocation Where = Declaration.getLocation();
  if (const auto *Function = dyn_cast<FunctionDecl>(&Declaration))
    if (Function->getBuiltinID() && !Function->hasBody())
      return true;
  return Where.isInvalid() ||
         Declaration.getASTContext().getSourceManager().isInSystemHeader(Where);
}

static StringRef fileOf(const Decl &Declaration) {
  const SourceManager &Sources = Declaration.getASTContext().getSourceManager();
  return Sources.getFilename(
      Sources.getExpansionLoc(Declaration.getLocation()));
}

/// Whether it comes with the toolkit, Clang or the prelude. A project may bring
/// its own copy of CCCL, so namespaces count wherever they lie.
static bool isToolkits(const Decl &Declaration) {
  namespace path = llvm::sys::path;
  if (llvm::is_contained({"std", "__gnu_cxx", "cuda", "cub", "thrust", "nv",
                          "nvcuda", "cooperative_groups"},
                         outermostNamespace(Declaration)))
    return true;
  const StringRef File = fileOf(Declaration), Folder = path::parent_path(File);
  // NVIDIA's wheels have a folder for each part: nvidia/curand/include.
  if (File.empty() || path::filename(Folder) == "crt" ||
      path::filename(path::parent_path(path::parent_path(Folder))) ==
          "nvidia" ||
      path::filename(File).starts_with("__clang_") ||
      path::filename(File).starts_with("cuda_tidy_"))
    return true;
  ASTContext &Context = Declaration.getASTContext();
  return llvm::any_of(
      Context.getTranslationUnitDecl()->lookup(&Context.Idents.get("dim3")),
      [&](const Decl *Known) {
        return path::parent_path(fileOf(*Known)) == Folder;
      });
}

/// A device function, or a class that has or inherits one.
static bool isDeviceCode(const Decl &Declaration) {
  const auto IsDeviceFunction = [](const Decl *D) {
    // What `using Base::Base` declares has no execution space of its own.
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(D);
        Constructor && Constructor->isInheritingConstructor())
      D = Constructor->getInheritedConstructor().getConstructor();
    return D->getAsFunction() && runsOnDevice(*D->getAsFunction());
  };
  const auto *Class = dyn_cast<CXXRecordDecl>(&Declaration);
  if (!Class)
    return IsDeviceFunction(&Declaration);
  return llvm::any_of(Class->decls(), IsDeviceFunction) ||
         (Class->hasDefinition() &&
          llvm::any_of(Class->bases(), [](const CXXBaseSpecifier &Each) {
            const CXXRecordDecl *Base = Each.getType()->getAsCXXRecordDecl();
            return Base && !isLibrary(*Base);
          }));
}

bool isLibrary(const Decl &Declaration) {
  return isSystem(Declaration) &&
         (!isDeviceCode(Declaration) || isToolkits(Declaration));
}

bool isValueLibrary(const FunctionDecl &Function) {
  if (!runsOnDevice(Function))
    return false;
  const StringRef File = fileOf(Function);
  return llvm::any_of(
      std::array{"/cuda/std/span", "/cuda/std/array", "/cuda/std/__mdspan/",
                 "/cuda/std/__complex/", "/cuda/std/__optional/",
                 "/cuda/std/__utility/pair.h", "/cuda/std/__algorithm/",
                 "/cuda/std/__memory/pointer_traits.h", "/cuda/std/__iterator/",
                 "/thrust/complex.h", "/thrust/detail/complex/"},
      [&](StringRef Part) { return File.contains(Part); });
}

StringRef nameOf(const NamedDecl &Declaration) {
  return Declaration.getIdentifier() ? Declaration.getName() : "";
}

StringRef outermostNamespace(const Decl &Declaration) {
  StringRef Name;
  for (const DeclContext *C = Declaration.getDeclContext(); C;
       C = C->getParent())
    if (const auto *Namespace = dyn_cast<NamespaceDecl>(C))
      Name = Namespace->getName();
  return Name;
}

} // namespace cudatidy
