// Facts that the compiler has not seen: assertions under NDEBUG, and those that
// the user states about a function. Each becomes an Assertion guard.
#include "cuda/Spaces.h"
#include "source/Formula.h"
#include "source/Walk.h"
#include "tracer/Tracer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace cudatidy {

void Tracer::assume(const Term *Condition, const Stmt &Site) {
  branch(
      Condition, &Site, &Site, /*Tail=*/false, [] {},
      [&] { depart(Guard::Assertion, nullptr, &Site); });
}

/// Gives a formula the meaning that it has at a place in the current function.
class Tracer::FactReader {
public:
  FactReader(Tracer &Owner, SourceLocation Where)
      : Owner(Owner), Pool(Owner.Pool), Where(Where) {}

  /// A part of `a && b` that cannot be read is a test of the values in it.
  const Term *condition(const Formula &F) {
    if (F.Word == "&&")
      return Pool.both(condition(F.Operands[0]), condition(F.Operands[1]));
    Named = nullptr;
    const size_t Before = Unread.size();
    const Term *Value = valueOf(F);
    return Unread.size() == Before ? Pool.truth(Value)
           : Owner.OnDevice
               ? Pool.constant(1)
               : Pool.truth(Pool.unknownFrom(Named, {NumberType::Bool, 1}));
  }

  /// The words that have no meaning there.
  SmallVector<std::string> Unread;

private:
  /// An object at an address, or else a value.
  struct Operand {
    const Term *Value;
    QualType Type = {};
    bool IsAddress = false;
  };

  Operand fail(StringRef Word) {
    Unread.push_back(Word.str());
    return {Pool.unknown()};
  }

  const Term *valueOf(const Operand &Given) {
    const Term *Value =
        Given.IsAddress ? Owner.peek(Given.Value, Given.Type->isPointerType())
                        : Given.Value;
    Named = Pool.opaque(Named, Value);
    return Value;
  }
  const Term *valueOf(const Formula &F) { return valueOf(read(F)); }

  /// A local that is declared before the place, or a parameter.
  const NamedDecl *localNamed(StringRef Name, const FunctionDecl &In) const {
    const SourceManager &Sources = Owner.Context.getSourceManager();
    const auto IsBefore = [&](SourceLocation A, SourceLocation B) {
      return !Sources.isBeforeInTranslationUnit(Sources.getExpansionLoc(B),
                                                Sources.getExpansionLoc(A));
    };
    const NamedDecl *Found = nullptr;
    for (const ParmVarDecl *Each : In.parameters())
      Found = nameOf(*Each) == Name ? Each : Found;
    walk(In.getBody(), [&](const Stmt &S) {
      if (const auto *Group = dyn_cast<DeclStmt>(&S);
          Group && IsBefore(S.getEndLoc(), Where))
        for (const Decl *Each : Group->decls())
          if (const auto *Own = dyn_cast<NamedDecl>(Each);
              Own && nameOf(*Own) == Name)
            Found = Own;
      return S.getBeginLoc().isValid() && IsBefore(S.getBeginLoc(), Where) &&
             IsBefore(Where, S.getEndLoc());
    });
    return Found;
  }

  static const TemplateArgument *argumentNamed(StringRef Name,
                                               const DeclContext &In) {
    const TemplateDecl *Template = nullptr;
    const TemplateArgumentList *Given = nullptr;
    if (const auto *Function = dyn_cast<FunctionDecl>(&In))
      std::tie(Template, Given) =
          std::pair(Function->getPrimaryTemplate(),
                    Function->getTemplateSpecializationArgs());
    else if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(&In))
      std::tie(Template, Given) =
          std::pair(Class->getSpecializedTemplate(), &Class->getTemplateArgs());
    if (Template && Given)
      for (const auto [Parameter, Value] :
           llvm::zip(*Template->getTemplateParameters(), Given->asArray()))
        if (nameOf(*Parameter) == Name)
          return &Value;
    return nullptr;
  }

  const NamedDecl *memberNamed(StringRef Name, const DeclContext &In) const {
    const DeclContext::lookup_result All =
        In.lookup(&Owner.Context.Idents.get(Name));
    const NamedDecl *Found =
        All.empty() ? nullptr : All.front()->getUnderlyingDecl();
    if (const auto *Class = dyn_cast<CXXRecordDecl>(&In);
        Class && Class->hasDefinition())
      for (const CXXBaseSpecifier &Base : Class->bases())
        if (const CXXRecordDecl *Part = Base.getType()->getAsCXXRecordDecl();
            Part && !Found)
          Found = memberNamed(Name, *Part);
    return Found;
  }

  /// A type has no value.
  Operand meaningOf(const NamedDecl &Declared) {
    if (const auto *Type = dyn_cast<TypeDecl>(&Declared))
      return {nullptr, Owner.Context.getTypeDeclType(Type)};
    if (const auto *Listed = dyn_cast<EnumConstantDecl>(&Declared))
      return {Pool.constant(Listed->getInitVal().getExtValue())};
    if (const auto *Field = dyn_cast<FieldDecl>(&Declared))
      return fieldOf(Owner.self(), *Field);
    const auto *Variable = dyn_cast<VarDecl>(&Declared);
    if (!Variable)
      return fail(nameOf(Declared));
    const QualType Type = Variable->getType();
    if (nameOf(*Variable) == "warpSize" && isLibrary(*Variable))
      return {Pool.constant(WarpScope), Type};
    if (const Term *Value = Owner.Unit.constants().of(*Variable))
      return {Value, Type};
    const Term *Address = Owner.addressOf(*Variable);
    return {Type->isReferenceType() ? Owner.peek(Address) : Address,
            Type.getNonReferenceType(), true};
  }

  Operand fieldOf(const Term *Object, const FieldDecl &Field) {
    const Term *Address = Owner.field(Object, &Field);
    return {Field.getType()->isReferenceType() ? Owner.peek(Address) : Address,
            Field.getType().getNonReferenceType(), true};
  }

  Operand lookUp(StringRef Qualified) {
    auto [Name, Inner] = Qualified.split("::");
    const NamedDecl *Found = nullptr;
    for (const DeclContext *In = &Owner.function(); In && !Found;
         In = In->getParent()) {
      const auto *Function = dyn_cast<FunctionDecl>(In);
      Found = Function                     ? localNamed(Name, *Function)
              : In->isTransparentContext() ? nullptr
                                           : memberNamed(Name, *In);
      const TemplateArgument *Given =
          Found ? nullptr : argumentNamed(Name, *In);
      if (Given && Given->getKind() == TemplateArgument::Integral)
        return {Pool.constant(Given->getAsIntegral().getExtValue())};
      if (Given && Given->getKind() == TemplateArgument::Type) {
        if (Inner.empty())
          return {nullptr, Given->getAsType()};
        Found = Given->getAsType()->getAsTagDecl();
      }
    }
    while (Found && !Inner.empty()) {
      std::tie(Name, Inner) = Inner.split("::");
      if (const auto *Alias = dyn_cast<TypedefNameDecl>(Found))
        Found = Alias->getUnderlyingType()->getAsTagDecl();
      const auto *Scope = dyn_cast_or_null<DeclContext>(Found);
      Found = Scope ? memberNamed(Name, *Scope) : nullptr;
    }
    return Found ? meaningOf(*Found) : fail(Qualified);
  }

  Operand member(const Formula &F) {
    const Operand Whole = read(F.Operands[0]);
    const CXXRecordDecl *Class =
        Whole.IsAddress ? Whole.Type->getAsCXXRecordDecl() : nullptr;
    const NamedDecl *Found = Class ? memberNamed(F.Word, *Class) : nullptr;
    if (const auto *Field = dyn_cast_or_null<FieldDecl>(Found))
      return fieldOf(Whole.Value, *Field);
    return isa_and_nonnull<VarDecl>(Found) ? meaningOf(*Found) : fail(F.Word);
  }

  Operand call(const Formula &F) {
    const Formula &Callee = F.Operands[0];
    Arguments Values;
    for (const Formula &Each : llvm::drop_begin(F.Operands))
      Values.push_back(valueOf(Each));
    if (Callee.Kind == Formula::Member) {
      const Operand Object = read(Callee.Operands[0]);
      const Term *Value =
          Object.IsAddress && (isTensor(Object.Type->getAsCXXRecordDecl()) ||
                               isThrustVector(Object.Type))
              ? Owner.measureNamed(Callee.Word, Owner.peek(Object.Value),
                                   Values)
              : nullptr;
      return Value ? Operand{Value} : fail(Callee.Word);
    }
    StringRef Name = Callee.Word;
    Name.consume_front("std::");
    if ((Name == "min" || Name == "max") && Values.size() == 2)
      return {
          Pool.binary(Name == "min" ? Op::Min : Op::Max, Values[0], Values[1])};
    return fail(Callee.Word);
  }

  Operand element(const Operand &Whole, const Term *Index, StringRef Word) {
    if (Whole.Type.isNull() ||
        (!Whole.Type->isPointerType() && !Whole.Type->isArrayType()))
      return fail(Word);
    if (const ArrayType *Array = Owner.Context.getAsArrayType(Whole.Type))
      return {Pool.element(Whole.Value, Index,
                           Owner.sizeOf(Array->getElementType())),
              Array->getElementType(), true};
    const QualType Each = Whole.Type->getPointeeType();
    return {Pool.offset(valueOf(Whole), Index, Owner.sizeOf(Each)), Each, true};
  }

  /// Integers are as wide as they need to be.
  Operand operation(const Formula &F) {
    const StringRef Word = F.Word;
    const Operand First = read(F.Operands[0]);
    if (Word == "[" || (Word == "*" && F.Operands.size() == 1))
      return element(
          First, Word == "[" ? valueOf(F.Operands[1]) : Pool.constant(0), Word);
    const Term *L = valueOf(First);
    if (F.Operands.size() == 1)
      return {
          Word == "!"
              ? Pool.negate(Pool.truth(L))
              : Pool.binary(Op::Sub, Pool.constant(Word == "~" ? -1 : 0), L)};
    const Operand Second = read(F.Operands[1]);
    const Term *R = valueOf(Second);
    for (const QualType Type : {First.Type, Second.Type})
      if (!Type.isNull() && !Type->isIntegralOrEnumerationType() &&
          !(Type->isPointerType() &&
            llvm::is_contained({"==", "!=", "&&", "||"}, Word)))
        return fail(Word);
    if (Word == "?")
      return {Pool.select(Pool.truth(L), R, valueOf(F.Operands[2]))};
    if (Word == "&&" || Word == "||")
      return {Word == "&&" ? Pool.both(Pool.truth(L), Pool.truth(R))
                           : Pool.either(Pool.truth(L), Pool.truth(R))};
    if (Word == ">" || Word == "<=")
      std::swap(L, R);
    const Op Kind =
        llvm::StringSwitch<Op>(Word)
            .Case("+", Op::Add)
            .Case("-", Op::Sub)
            .Case("*", Op::Mul)
            .Case("/", Op::Div)
            .Case("%", Op::Rem)
            .Case("<<", Op::Shl)
            .Case(">>", Op::Shr)
            .Case("&", Op::BitAnd)
            .Case("|", Op::BitOr)
            .Case("^", Op::BitXor)
            .Default(Word == "==" || Word == "!=" ? Op::Eq : Op::Lt);
    const Term *Value = Pool.binary(Kind, L, R);
    return {llvm::is_contained({"<=", ">=", "!="}, Word) ? Pool.negate(Value)
                                                         : Value};
  }

  Operand sizeOf(StringRef Word) {
    const ASTContext &AST = Owner.Context;
    const StringRef Last =
        Word.rsplit(' ').second.empty() ? Word : Word.rsplit(' ').second;
    QualType Type =
        llvm::StringSwitch<QualType>(Last)
            .Case("char", AST.CharTy)
            .Case("short", AST.ShortTy)
            .Case("int", Word.contains("long") ? QualType() : AST.IntTy)
            .Case("unsigned", AST.IntTy)
            .Case("float", AST.FloatTy)
            .Case("long", AST.LongTy)
            .Case("double", AST.DoubleTy)
            .Default({});
    if (Type.isNull())
      Type = lookUp(Word).Type;
    return Type.isNull() || Type->isDependentType()
               ? fail(Word)
               : Operand{Pool.constant(Owner.sizeOf(Type))};
  }

  Operand read(const Formula &F) {
    switch (F.Kind) {
    case Formula::Number:
      return {Pool.constant(std::stoll(F.Word))};
    case Formula::Name: {
      const Operand Found = lookUp(F.Word);
      return Found.Value ? Found : fail(F.Word);
    }
    case Formula::Member:
      return member(F);
    case Formula::Call:
      return call(F);
    case Formula::Operator:
      return operation(F);
    case Formula::Sizeof:
      return sizeOf(F.Word);
    }
    llvm_unreachable("all kinds are listed");
  }

  Tracer &Owner;
  Terms &Pool;
  const SourceLocation Where;
  /// The values that the current part names.
  const Term *Named = nullptr;
};

/// The text is from src/compile/include/wrappers/assert.h.
void Tracer::assumeDisabled(const StringLiteral &Assertion) {
  StringRef Text = Assertion.isOrdinary() ? Assertion.getString() : "";
  if (!Text.consume_front("__cuda_tidy_assert ") ||
      function().isDependentContext())
    return;
  const std::optional<Formula> Parsed =
      llvm::expectedToStdOptional(parseFormula(Text));
  const Term *Condition =
      Parsed ? FactReader(*this, Assertion.getBeginLoc()).condition(*Parsed)
             : nullptr;
  // The program goes on after `assert(false)`.
  if (Condition && !Condition->is(Op::Const))
    assume(Condition, Assertion);
}

void Tracer::assumeStated() {
  for (const StatedFact &Each : Unit.names().Facts) {
    if (function().isDependentContext() || !Each.isAbout(function()))
      continue;
    const Stmt &Body = *function().getBody();
    FactReader Reader(*this, Body.getBeginLoc());
    assume(Reader.condition(llvm::cantFail(parseFormula(Each.Text))), Body);
    if (!Reader.Unread.empty())
      Unit.UnreadFacts.insert("the fact '" + Each.Function + ": " + Each.Text +
                              "' cannot be read, as '" + Reader.Unread.front() +
                              "' has no meaning there");
  }
}

} // namespace cudatidy
