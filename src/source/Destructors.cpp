#include "source/Destructors.h"

#include "cuda/Spaces.h"
#include "clang/AST/DeclCXX.h"

namespace cudatidy {

SmallVector<Destruction, 1> destructionsOf(QualType Type) {
  SmallVector<Destruction, 1> Result;
  const CXXRecordDecl *Class =
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor() ||
      Class->isDependentType() || isLibrary(*Class))
    return Result;
  if (const CXXDestructorDecl *Own = Class->getDestructor();
      Own && Own->isUserProvided())
    Result.push_back({Own, {}});
  if (Class->isUnion())
    return Result;
  const SmallVector<const FieldDecl *> Fields(Class->fields());
  for (const FieldDecl *Field : llvm::reverse(Fields))
    for (Destruction &Inner : destructionsOf(Field->getType())) {
      Inner.Members.insert(Inner.Members.begin(), Field);
      Result.push_back(std::move(Inner));
    }
  for (const CXXBaseSpecifier &Base : llvm::reverse(Class->bases()))
    llvm::append_range(Result, destructionsOf(Base.getType()));
  return Result;
}

} // namespace cudatidy
