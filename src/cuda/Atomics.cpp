#include "cuda/Atomics.h"

#include "cuda/Spaces.h"
#include "clang/AST/DeclTemplate.h"
#include "llvm/ADT/StringMap.h"

namespace cudatidy {

void AtomicForm::setOrder(int64_t MemoryOrder) {
  enum { Relaxed, Consume, Acquire, Release };
  Acquires = MemoryOrder != Relaxed && MemoryOrder != Release &&
             Does != Event::OnlyWrites;
  Releases = MemoryOrder >= Release && Does != Event::OnlyReads;
}

void AtomicForm::setScope(int64_t ThreadScope) {
  enum { System, Device };
  Threads = ThreadScope <= Device ? GridScope : BlockScope;
}

/// By its name in lower case, in CUDA, C++ or PTX.
static std::optional<AtomicForm> operationNamed(StringRef Name) {
  static const llvm::StringMap<Event::Atomics> Table = {
      {"load", Event::OnlyReads},
      {"ld", Event::OnlyReads},
      {"store", Event::OnlyWrites},
      {"st", Event::OnlyWrites},
      {"exch", Event::Replaces},
      {"exchange", Event::Replaces},
      {"cas", Event::ReplacesIfEqual},
      {"compare_exchange", Event::ReplacesIfEqual},
      {"compare_exchange_weak", Event::ReplacesIfEqual},
      {"compare_exchange_strong", Event::ReplacesIfEqual},
      {"add", Event::Adds},
      {"sub", Event::Subtracts},
      {"inc", Event::Increments},
      {"dec", Event::Decrements},
      {"min", Event::Lowers},
      {"max", Event::Raises},
      {"and", Event::Ands},
      {"or", Event::Ors},
      {"xor", Event::Xors}};
  Name.consume_front("fetch_");
  const auto Found = Table.find(Name);
  if (Found == Table.end())
    return std::nullopt;
  AtomicForm Form{Found->second};
  Form.IsOfCpp = Name.starts_with("compare");
  return Form;
}

std::optional<AtomicForm> atomicFormOf(const FunctionDecl &Function) {
  StringRef Name = nameOf(Function);
  if (Name.consume_front("atomic")) {
    const bool IsOfBlock = Name.consume_back("_block");
    Name.consume_back("_system");
    std::optional<AtomicForm> Form = operationNamed(Name.lower());
    if (Form && IsOfBlock)
      Form->Threads = BlockScope;
    return Form;
  }
  // The forms without `_n` pass values by address.
  const bool TakesValues = Name.consume_back("_n");
  std::optional<AtomicForm> Form =
      Name.consume_front("__nv_atomic_") ? operationNamed(Name) : std::nullopt;
  if (!Form || (!TakesValues && Form->Does <= Event::ReplacesIfEqual))
    return std::nullopt;
  Form->Order = Form->IsOfCpp ? 4 : Form->Does == Event::OnlyReads ? 1 : 2;
  return Form;
}

static const ClassTemplateSpecializationDecl *atomicClass(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl());
  return Class &&
                 (nameOf(*Class) == "atomic" ||
                  nameOf(*Class) == "atomic_ref") &&
                 outermostNamespace(*Class) == "cuda"
             ? Class
             : nullptr;
}

QualType atomicValueType(QualType Type) {
  const auto *Class = atomicClass(Type);
  return Class ? Class->getTemplateArgs()[0].getAsType() : QualType();
}

bool isAtomicRef(QualType Type) {
  return atomicClass(Type) && nameOf(*atomicClass(Type)) == "atomic_ref";
}

static StringRef nameOfOperator(const CXXMethodDecl &Method) {
  switch (Method.getOverloadedOperator()) {
  case clang::OO_Equal:
    return "store";
  case clang::OO_PlusPlus:
  case clang::OO_PlusEqual:
    return "add";
  case clang::OO_MinusMinus:
  case clang::OO_MinusEqual:
    return "sub";
  case clang::OO_AmpEqual:
    return "and";
  case clang::OO_PipeEqual:
    return "or";
  case clang::OO_CaretEqual:
    return "xor";
  default:
    return isa<clang::CXXConversionDecl>(Method) ? "load" : nameOf(Method);
  }
}

std::optional<AtomicForm> atomicFormOf(const CXXMethodDecl &Method,
                                       QualType Object) {
  constexpr int64_t SequentiallyConsistent = 5;
  const auto *Class = atomicClass(Object);
  std::optional<AtomicForm> Form =
      Class ? operationNamed(nameOfOperator(Method)) : std::nullopt;
  if (!Form)
    return std::nullopt;
  Form->setOrder(SequentiallyConsistent);
  if (const auto &Arguments = Class->getTemplateArgs();
      Arguments.size() > 1 &&
      Arguments[1].getKind() == TemplateArgument::Integral)
    Form->setScope(Arguments[1].getAsIntegral().getExtValue());
  for (const ParmVarDecl *Each : llvm::reverse(Method.parameters()))
    if (const auto *Enum = Each->getType()->getAsTagDecl();
        Enum && nameOf(*Enum) == "memory_order")
      Form->Order = Each->getFunctionScopeIndex();
  const auto Operator = Method.getOverloadedOperator();
  Form->GivesNew =
      Operator == clang::OO_PlusPlus || Operator == clang::OO_MinusMinus
          ? Method.param_empty()
          : Operator != clang::OO_None;
  return Form;
}

std::optional<AtomicForm> atomicFormOf(const PtxInstruction &Own) {
  const bool Updates = Own.name() == "atom" || Own.name() == "red";
  if (Own.has("async") || !(Updates || Own.has("relaxed") ||
                            Own.has("acquire") || Own.has("release")))
    return std::nullopt;
  std::optional<AtomicForm> Form;
  for (const StringRef Part : ArrayRef(Own.Parts).take_front(Updates ? 16 : 1))
    Form = Form ? Form : operationNamed(Part);
  if (Form) {
    Form->Threads = scopeOf(Own);
    Form->Acquires = Own.has("acquire") || Own.has("acq_rel");
    Form->Releases = Own.has("release") || Own.has("acq_rel");
  }
  return Form;
}

} // namespace cudatidy
