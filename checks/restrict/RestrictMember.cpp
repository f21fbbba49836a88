#include "Check.h"
#include "fixes/Qualifiers.h"
#include "source/Uses.h"
#include "source/Walk.h"

namespace cudatidy {
namespace {

class RestrictMember : public Check {
public:
  using Check::Check;

private:
  /// Gives a kernel a restrict local for a field of one of its parameters. The
  /// local must be the only way to the memory, so the parameter may be used
  /// only to read its fields.
  static Fix copyToLocal(const FieldDecl &Field, const ParmVarDecl &Parameter,
                         const FunctionDecl &Kernel) {
    const ASTContext &Context = Kernel.getASTContext();
    const auto *Body = dyn_cast<CompoundStmt>(Kernel.getBody());
    const std::string Local = (nameOf(Parameter) + "_" + nameOf(Field)).str();
    if (!Body || Body->body_empty() || !Field.getType()->isPointerType() ||
        hasConditionals(Body->getSourceRange(), Context) ||
        textOf(Kernel.getSourceRange(), Context).contains(Local))
      return {};
    const Uses In(Kernel);
    Fix Result;
    for (const DeclRefExpr *Reference : In.references(Parameter)) {
      const auto *Member = dyn_cast_or_null<MemberExpr>(In.parent(*Reference));
      if (!Member || !isa<FieldDecl>(Member->getMemberDecl()) ||
          Reference->refersToEnclosingVariableOrCapture())
        return {};
      if (Member->getMemberDecl()->getLocation() != Field.getLocation())
        continue;
      if (!isWritten(Member->getSourceRange()) ||
          In.verdict(*Reference, ConstTarget::Variable) != Uses::Reads)
        return {};
      Result.push_back(
          FixItHint::CreateReplacement(Member->getSourceRange(), Local));
    }
    const SourceLocation Brace = Body->getLBracLoc(),
                         Start = statementStart(*Body->body_front(), Context);
    if (Result.empty() || Brace.isMacroID() || Start.isInvalid())
      return {};
    const std::string Copy = "auto *__restrict__ " + Local + " = " +
                             (nameOf(Parameter) + "." + nameOf(Field)).str() +
                             ";";
    Result.push_back(insertAfter(Start, Brace, Copy, Context));
    return Result;
  }

  static Fix copyInKernels(const FieldDecl &Field,
                           ArrayRef<const FunctionDecl *> Functions) {
    Fix Result;
    for (const FunctionDecl *Kernel : Functions)
      for (const ParmVarDecl *Parameter : Kernel->parameters()) {
        const RecordDecl *Class = isKernel(*Kernel)
                                      ? Parameter->getType()->getAsRecordDecl()
                                      : nullptr;
        if (Class && llvm::any_of(Class->fields(), [&](const FieldDecl *F) {
              return F->getLocation() == Field.getLocation();
            }))
          llvm::append_range(Result, copyToLocal(Field, *Parameter, *Kernel));
      }
    return Result;
  }

  /// A `Box<float *__restrict__>` is not written for restrict, as a class is
  /// whose field has the type `typename Traits<T>::Pointer`.
  static bool isGivenRestrict(const RecordDecl &Class) {
    const auto IsRestrict = [](const TemplateArgument &Given) {
      return llvm::any_of(Given.getKind() == TemplateArgument::Pack
                              ? Given.pack_elements()
                              : ArrayRef(Given),
                          [](const TemplateArgument &Each) {
                            return Each.getKind() == TemplateArgument::Type &&
                                   isRestrict(Each.getAsType());
                          });
    };
    for (const DeclContext *In = &Class; In; In = In->getParent())
      if (const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(In);
          Instance && !Instance->isExplicitSpecialization() &&
          llvm::any_of(Instance->getTemplateArgs().asArray(), IsRestrict))
        return true;
    return false;
  }

  void examine(Program &Unit) override {
    std::optional<std::vector<const FunctionDecl *>> Functions;
    for (const RecordDecl *Class : Unit.index().classes())
      for (const FieldDecl *Field : Class->fields()) {
        if (!isRestrict(Field->getType()) || isGivenRestrict(*Class) ||
            !warn(Field->getLocation(),
                  "restrict on field " + quoted(*Field) +
                      " has no effect; pass the pointer as a restrict "
                      "parameter or, for nvcc, copy it to a restrict local at "
                      "the top of the kernel"))
          continue;
        if (!Functions)
          Functions = writtenFunctions(Unit);
        Fix Edits = dropRestrict(*Field, Unit.index());
        const Fix Copies = copyInKernels(*Field, *Functions);
        if (Edits.empty() || Copies.empty())
          continue;
        llvm::append_range(Edits, Copies);
        note(Copies.back().RemoveRange.getBegin(),
             "copy it to a restrict local, if nothing else refers to that "
             "memory",
             Edits);
      }
  }
};

} // namespace

DEFINE_CHECK(RestrictMember)

} // namespace cudatidy
