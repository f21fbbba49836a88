#include "reproduce/Setup.h"

#include "cuda/Spaces.h"
#include "reproduce/Scenario.h"
#include "values/Origin.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace cudatidy {

using llvm::formatv;

static std::string typeOf(NumberType Type) {
  if (Type.Kind == NumberType::Pointer)
    return "void *";
  if (Type.Kind == NumberType::Real && Type.Bytes >= 4)
    return Type.Bytes == 4 ? "float" : "double";
  return formatv("{0}int{1}_t", Type.Kind == NumberType::Signed ? "" : "u",
                 8 * Type.Bytes);
}

static std::string inQuotes(StringRef Name) {
  std::string Text = "\"";
  llvm::raw_string_ostream(Text).write_escaped(Name) << '"';
  return Text;
}

namespace {

class SetupWriter {
public:
  SetupWriter(const ShownViolation &Found, const Recording &Run, Program &Unit)
      : Found(Found), Run(Run), Unit(Unit), Setup(Found.Shown.Setup),
        Kernel(*functionOf(Found.Kernel->Function)), Out(Text) {}

  std::string run() {
    if (const StringRef Why = obstacle(); !Why.empty())
      return formatv("  repro::cannotRun({0});\n", inQuotes(Why));
    for (unsigned Index = 0; Index < Run.Buffers.size(); ++Index)
      declare(Index);
    for (unsigned Index = 0; Index < Run.Buffers.size(); ++Index)
      fill(Index);
    Out << "  repro::Launch theLaunch(" << kernelAddress() << ");\n";
    for (const auto &[Input, Value] : Run.Inputs)
      give(*Input, Value);
    const auto Sizes = [](const Triple &Size) {
      return formatv("dim3({0}, {1}, {2})", Size[0], Size[1], Size[2]).str();
    };
    if (Found.Shown.hasClusters())
      Out << "  theLaunch.inClustersOf(" << Sizes(Setup.Cluster) << ");\n";
    if (Unit.index().outline(Kernel).reaches(Outline::GridBarrier))
      Out << "  theLaunch.makeCooperative();\n";
    Out << "  theLaunch.start(" << Sizes(Setup.Grid) << ", "
        << Sizes(Setup.Block) << ", " << sharedBytes() << ");\n";
    return Text;
  }

private:
  StringRef obstacle() const {
    if (!isKernel(Kernel))
      return "no kernel of this file calls the function";
    if (Kernel.isDependentContext() ||
        (Kernel.isTemplateInstantiation() &&
         !llvm::is_contained(Unit.index().instances(writtenForm(Kernel)),
                             &Kernel)))
      return "nothing in this file instantiates the kernel's template";
    const std::string Name = spellKernel(Kernel);
    return StringRef(Name).contains("(lambda") ||
                   StringRef(Name).contains("(unnamed")
               ? "a template argument of the kernel has no name"
               : "";
  }

  std::string kernelAddress() const {
    const auto Namesakes = Kernel.getDeclContext()->getRedeclContext()->lookup(
        Kernel.getDeclName());
    if (std::distance(Namesakes.begin(), Namesakes.end()) < 2)
      return spellKernel(Kernel);
    PrintingPolicy Policy = Unit.context().getPrintingPolicy();
    Policy.SuppressUnwrittenScope = true;
    SmallVector<std::string> Types;
    for (const ParmVarDecl *Each : Kernel.parameters())
      Types.push_back(
          Each->getType().getCanonicalType().getUnqualifiedType().getAsString(
              Policy));
    return "static_cast<void (*)(" + llvm::join(Types, ", ") + ")>(" +
           spellKernel(Kernel) + ")";
  }

  std::string sharedBytes() const {
    if (Setup.SharedBytes >= 0)
      return std::to_string(*Setup.SharedBytes);
    return llvm::any_of(Found.Kernel->Events,
                        [](const Event &E) {
                          const Symbol *Variable =
                              E.Value ? variableAt(E.Value) : nullptr;
                          return Variable && Variable->IsExtern;
                        })
               ? "repro::AllSharedBytes"
               : "0";
  }

  /// One that no macro or variable of the user's is likely to have.
  std::string nameOf(unsigned Buffer) const {
    std::string Name = Run.Buffers[Buffer].Name;
    llvm::erase_if(Name, [](char C) { return !llvm::isAlnum(C); });
    return formatv("buffer{0}_{1}", Buffer, Name);
  }

  std::string literal(const Recording::Value &Value) const {
    if (Value.Buffer)
      return formatv("{0}.at({1})", nameOf(*Value.Buffer), Value.Bits);
    if (Value.Type.Kind == NumberType::Pointer)
      return "nullptr";
    if (Value.Type.Kind == NumberType::Real && Value.Type.Bytes >= 4) {
      const double Real = Value.Type.toReal(Value.Bits);
      std::string Number;
      llvm::raw_string_ostream(Number)
          << llvm::format(Value.Type.Bytes == 4 ? "%.9g" : "%.17g", Real);
      return std::isnan(Real)   ? "NAN"
             : std::isinf(Real) ? (Real < 0 ? "-INFINITY" : "INFINITY")
                                : Number;
    }
    const int64_t Number = Value.Type.extend(Value.Bits);
    return Value.Type.Kind == NumberType::Signed
               ? std::to_string(Number)
               : std::to_string(static_cast<uint64_t>(Number)) +
                     (Number < 0 ? "u" : "");
  }

  /// A static variable of a function has no name outside it.
  const VarDecl *nameable(const Symbol *Variable) const {
    const VarDecl *Own = Variable->IsStored ? nullptr : variableOf(Variable);
    return Own && Own->isFileVarDecl() && !Own->getType().isConstQualified()
               ? Own
               : nullptr;
  }

  std::string spellVariable(const VarDecl &Variable) const {
    PrintingPolicy Policy = Unit.context().getPrintingPolicy();
    Policy.SuppressUnwrittenScope = true;
    std::string Name;
    llvm::raw_string_ostream Into(Name);
    Variable.getNameForDiagnostic(Into, Policy, /*Qualified=*/true);
    return Name;
  }

  bool isLeftOut(unsigned Buffer) const {
    const Symbol *Variable = Run.Buffers[Buffer].Variable;
    return Variable && !nameable(Variable);
  }

  void declare(unsigned Index) {
    const Recording::Memory &Own = Run.Buffers[Index];
    if (isLeftOut(Index))
      return;
    Out << "  repro::Buffer " << nameOf(Index) << "(" << inQuotes(Own.Name)
        << ", ";
    if (Own.Variable)
      Out << "repro::symbol(" << spellVariable(*nameable(Own.Variable)) << ")";
    else if (Own.Bytes >= 0)
      Out << "repro::exactly(" << Own.Bytes << ")";
    else
      Out << "repro::atLeast(" << Own.Low << ", " << Own.High << ")";
    Out << ");\n";
  }

  /// Cells that follow each other go into one statement.
  void fill(unsigned Index) {
    const Recording::Memory &Own = Run.Buffers[Index];
    if (isLeftOut(Index))
      return;
    if (!Own.Variable && Own.Type.Kind == NumberType::Pointer)
      Out << "  " << nameOf(Index) << ".fillWithPointers();\n";
    else if (!Own.Variable && !Own.Type.isInteger() && Own.High > 0)
      Out << "  " << nameOf(Index) << ".fillWithReals("
          << (Own.Type.Bytes == 2 ||
                      (Own.Type.Bytes == 8 && Own.Type.Kind == NumberType::Real)
                  ? int{Own.Type.Bytes}
                  : 4)
          << ");\n";
    for (auto First = Own.Cells.begin(); First != Own.Cells.end();) {
      const NumberType Type = First->second.Type;
      SmallVector<Recording::Value> Row;
      const int64_t Start = First->first;
      for (int64_t Next = Start;
           First != Own.Cells.end() && First->first == Next &&
           First->second.Type.code() == Type.code();
           ++First, Next += Type.Bytes)
        Row.push_back(First->second);
      if (llvm::has_single_bit(unsigned{Type.Bytes}))
        fillRow(Index, Start, Row);
    }
  }

  void fillRow(unsigned Index, int64_t Start, ArrayRef<Recording::Value> Row) {
    const NumberType Type = Row.front().Type;
    const auto StepAt = [&](size_t I) {
      return static_cast<int64_t>(
          static_cast<uint64_t>(Type.extend(Row[I].Bits)) -
          Type.extend(Row[I - 1].Bits));
    };
    bool IsRamp = Row.size() > 4 && Type.isInteger();
    for (size_t I = 2; I < Row.size() && IsRamp; ++I)
      IsRamp = StepAt(I) == StepAt(1);
    Out << "  " << nameOf(Index) << (IsRamp ? ".ramp<" : ".set<")
        << typeOf(Type) << ">(" << Start << ", ";
    if (IsRamp) {
      Out << Row.size() << ", " << literal(Row.front()) << ", " << StepAt(1)
          << ");\n";
      return;
    }
    constexpr size_t PerLine = 16;
    Out << "{";
    for (const auto [I, Each] : llvm::enumerate(Row))
      Out << (I == 0 ? "" : I % PerLine ? ", " : ",\n      ") << literal(Each);
    Out << "});\n";
  }

  /// The parameter or the memory that an input lies in.
  struct Place {
    const Term *Base;
    int64_t Offset;
    /// Null if it is not known.
    QualType Type;
    bool IsInMemory;
  };

  std::optional<Place> placeOf(const Term &Input) const {
    const auto TypeOf = [](const Symbol *Named) {
      const auto *Own =
          dyn_cast_or_null<ValueDecl>(Named ? namedOf(Named) : nullptr);
      return Own ? Own->getType() : QualType();
    };
    if (Input.parameter())
      return Place{&Input, 0, TypeOf(Input.parameter()), false};
    if (Input.is(Op::Load)) {
      const Origin From = originOf(Input.A, Unit.terms());
      if (!From.Offset->is(Op::Const))
        return std::nullopt;
      return Place{From.Base, From.Offset->value(),
                   TypeOf(declarationOf(Input)), true};
    }
    std::optional<Place> Own =
        Input.is(Op::Part) ? placeOf(*Input.A) : std::nullopt;
    if (Own && Input.B->is(Op::Key))
      return Place{Own->Base, Own->Offset + Input.B->symbol()->offset(),
                   TypeOf(Input.B->symbol()), Own->IsInMemory};
    const ArrayType *Whole = Own && !Own->Type.isNull()
                                 ? Own->Type->getAsArrayTypeUnsafe()
                                 : nullptr;
    if (!Whole || !Input.B->is(Op::Const))
      return std::nullopt;
    Own->Type = Whole->getElementType();
    Own->Offset += Input.B->value() *
                   Unit.context().getTypeSizeInChars(Own->Type).getQuantity();
    return Own;
  }

  void give(const Term &Input, const Recording::Value &Value) {
    const std::optional<Place> At = placeOf(Input);
    if (!At || !llvm::has_single_bit(unsigned{Value.Type.Bytes}))
      return;
    const std::string Type = typeOf(Value.Type),
                      Name = " // " + inputName(Input) + "\n";
    if (!At->IsInMemory) {
      Out << "  theLaunch.argument<" << Type << ">("
          << At->Base->parameter()->Position
          << (At->Offset ? ", " + std::to_string(At->Offset) : "")
          << ") = " << literal(Value) << ";" << Name;
      return;
    }
    const auto Write = [&](const Twine &Buffer, int64_t Offset) {
      Out << "  " << Buffer << ".set<" << Type << ">(" << Offset << ", {"
          << literal(Value) << "});" << Name;
    };
    if (const VarDecl *Variable =
            At->Base->is(Op::Variable) ? nameable(At->Base->symbol()) : nullptr)
      Write("repro::Buffer(nullptr, repro::symbol(" + spellVariable(*Variable) +
                "))",
            At->Offset);
    for (const auto &[Pointer, Given] : Run.Inputs)
      if (Pointer == At->Base && Given.Buffer)
        Write(nameOf(*Given.Buffer), Given.Bits + At->Offset);
  }

  const ShownViolation &Found;
  const Recording &Run;
  Program &Unit;
  const LaunchSetup &Setup;
  const FunctionDecl &Kernel;
  std::string Text;
  llvm::raw_string_ostream Out;
};

} // namespace

std::string writeSetup(const ShownViolation &Found, const Recording &Run,
                       Program &Unit) {
  return SetupWriter(Found, Run, Unit).run();
}

} // namespace cudatidy
