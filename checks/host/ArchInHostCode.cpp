#include "Check.h"
#include "source/ArchTests.h"
#include "source/Walk.h"
#include "clang/AST/ASTLambda.h"

namespace cudatidy {
namespace {

/// For places in one file.
bool holds(SourceRange Range, SourceLocation Where) {
  return Range.getBegin() < Where && Where < Range.getEnd();
}

/// Whether a test lies among a class's members, and any that it holds in this
/// pass is a field.
bool changesFields(const ArchTest &Test, const CXXRecordDecl &Class) {
  bool HasField = false, HasOther = false;
  for (const Decl *Member : Class.decls()) {
    if (Member->isImplicit())
      continue;
    const SourceRange Own = Class.getASTContext()
                                .getSourceManager()
                                .getExpansionRange(Member->getSourceRange())
                                .getAsRange();
    if (holds(Own, Test.Range.getBegin()))
      return false;
    if (holds(Test.Range, Own.getEnd()))
      (isa<FieldDecl>(Member) ? HasField : HasOther) = true;
  }
  return HasField || !HasOther;
}

class ArchInHostCode : public Check {
public:
  using Check::Check;

private:
  /// The tests that begin in a range or, with Around, that hold its start.
  SmallVector<ArchTest> testsOf(SourceRange Range, const ASTContext &Context,
                                bool Around = false) {
    SmallVector<ArchTest> Found;
    const SourceManager &Sources = Context.getSourceManager();
    Range = Sources.getExpansionRange(Range).getAsRange();
    if (Range.isInvalid() || Sources.isInSystemHeader(Range.getBegin()))
      return Found;
    const auto [Entry, IsNew] =
        Tests.try_emplace(Sources.getFileID(Range.getBegin()));
    if (IsNew)
      Entry->second = archTestsIn(Entry->first, Context);
    for (const ArchTest &Each : Entry->second)
      if (Around ? holds(Each.Range, Range.getBegin())
                 : holds(Range, Each.Range.getBegin()))
        Found.push_back(Each);
    return Found;
  }

  /// A test for being defined only hides code from the device's pass.
  void checkHostFunction(const FunctionDecl &Function,
                         const ASTContext &Context) {
    for (const ArchTest &Each :
         testsOf(Function.getBody()->getSourceRange(), Context)) {
      bool IsNested = false;
      walk(Function.getBody(), [&](const Stmt &S) {
        const auto *Local = dyn_cast<DeclStmt>(&S);
        if (isa<LambdaExpr>(S) ||
            (Local && isa<RecordDecl>(*Local->decl_begin())))
          IsNested |= holds(Context.getSourceManager()
                                .getExpansionRange(S.getSourceRange())
                                .getAsRange(),
                            Each.Range.getBegin());
        return !IsNested;
      });
      if (Each.Compares && !IsNested)
        warn(Each.Range.getBegin(),
             "__CUDA_ARCH__ is never defined in the host function " +
                 quoted(Function) +
                 ", so this test has one outcome on every GPU; ask "
                 "cudaGetDeviceProperties");
    }
  }

  void checkType(QualType Type, const ParmVarDecl &Parameter,
                 const ASTContext &Context, unsigned Depth) {
    const auto Report = [&](const ArchTest &Test, const NamedDecl &Changed) {
      if (warn(Test.Range.getBegin(),
               "__CUDA_ARCH__ changes " + quoted(Changed) +
                   ", so the host and a kernel disagree on its layout"))
        note(Parameter.getLocation(), "the kernel gets it here");
    };
    if (Type.isNull() || Depth > 4)
      return;
    if (const auto *Alias = Type->getAs<TypedefType>())
      for (const ArchTest &Each :
           testsOf(Alias->getDecl()->getLocation(), Context, /*Around=*/true))
        if (Each.HasElse && !holds(Each.Range, Parameter.getLocation()) &&
            !isa<FunctionDecl>(Alias->getDecl()->getDeclContext()))
          Report(Each, *Alias->getDecl());
    checkType(Type->getPointeeType(), Parameter, Context, Depth + 1);
    const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
    if (!Class || !Class->hasDefinition() || isSystem(*Class) ||
        !Examined.insert(Class).second)
      return;
    for (const ArchTest &Each :
         testsOf(Class->getDefinition()->getBraceRange(), Context))
      if (Each.HasData && changesFields(Each, *Class->getDefinition()))
        Report(Each, *Class);
    for (const FieldDecl *Field : Class->fields())
      checkType(Field->getType(), Parameter, Context, Depth + 1);
  }

  void examine(Program &Unit) override {
    const ASTContext &Context = Unit.context();
    for (const FunctionDecl *Function : writtenFunctions(Unit)) {
      if (!runsOnDevice(*Function) && !Function->isConstexpr() &&
          !isLambdaCallOperator(Function))
        checkHostFunction(*Function, Context);
      const FunctionTypeLoc Signature = Function->getFunctionTypeLoc();
      if (!isKernel(*Function) || !Signature)
        continue;
      for (const ArchTest &Each : testsOf(Signature.getParensRange(), Context))
        warn(Each.Range.getBegin(),
             "__CUDA_ARCH__ changes the parameters of " + quoted(*Function) +
                 ", so the host launches another kernel than the device has");
      for (const ParmVarDecl *Parameter : Function->parameters())
        checkType(Parameter->getType(), *Parameter, Context, 0);
    }
    Tests.clear();
    Examined.clear();
  }

  llvm::DenseMap<FileID, std::vector<ArchTest>> Tests;
  llvm::DenseSet<const CXXRecordDecl *> Examined;
};

} // namespace

DEFINE_CHECK(ArchInHostCode)

} // namespace cudatidy
