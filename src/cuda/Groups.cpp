#include "cuda/Groups.h"

#include "cuda/Spaces.h"
#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/StringSwitch.h"

namespace cudatidy {

static Scope tileSize(const NamedDecl &Tile) {
  const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&Tile);
  if (!Instance || Instance->getTemplateArgs().size() == 0)
    return DynamicScope;
  const TemplateArgument &Size = Instance->getTemplateArgs()[0];
  return Size.getKind() == TemplateArgument::Integral
             ? Size.getAsIntegral().getLimitedValue(1024)
             : DynamicScope;
}

std::optional<Scope> groupScope(QualType Type) {
  if (Type.isNull())
    return std::nullopt;
  Type = Type.getNonReferenceType().getCanonicalType();
  const NamedDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class)
    if (const auto *Dependent = Type->getAs<TemplateSpecializationType>())
      Class = Dependent->getTemplateName().getAsTemplateDecl();
  if (!Class || outermostNamespace(*Class) != "cooperative_groups")
    return std::nullopt;
  if (nameOf(*Class) == "thread_block_tile")
    return tileSize(*Class);
  return llvm::StringSwitch<std::optional<Scope>>(nameOf(*Class))
      .Case("thread_block", BlockScope)
      .Case("cluster_group", ClusterScope)
      .Case("grid_group", GridScope)
      .Case("thread_group", DynamicScope)
      .Case("coalesced_group", DynamicScope)
      .Default(std::nullopt);
}

} // namespace cudatidy
