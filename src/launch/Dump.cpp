#include "launch/Dump.h"

#include "cuda/Spaces.h"
#include "ir/Print.h"
#include "launch/Contexts.h"
#include "launch/Unseen.h"
#include "clang/AST/Decl.h"

namespace cudatidy {

static void printContext(const LaunchContext &Context, const Trace &Kernel,
                         llvm::raw_ostream &OS) {
  const auto List = [&](ArrayRef<const Term *> Values) {
    llvm::interleaveComma(Values, OS,
                          [&](const Term *Each) { OS << toString(Each); });
  };
  if (!Context.Started) {
    llvm::interleaveComma(
        assumeLaunch(Kernel).Block,
        OS << "  no launch is visible; the assumed block is ");
    OS << '\n';
    return;
  }
  OS << "  launch <<<(";
  List(Context.Grid);
  OS << "), (";
  List(Context.Block);
  OS << ")>>>(";
  List(Context.Arguments);
  OS << ")\n";
  for (const Term *Condition : Context.Conditions)
    if (!Condition->is(Op::Const))
      OS << "    if " << toString(Condition) << '\n';
}

std::string dumpTraces(StringRef Name, Program &Unit) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (const FunctionDecl *Function : Unit.index().functions()) {
    if ((nameOf(*Function) != Name &&
         Function->getQualifiedNameAsString() != Name) ||
        !Unit.isAnalysed(*Function))
      continue;
    const Trace &Code = Unit.launchedTrace(*Function);
    print(Code, OS);
    if (isKernel(*Function))
      for (const LaunchContext &Context : contextsOf(Code, Unit))
        printContext(Context, Code, OS);
  }
  return Text;
}

} // namespace cudatidy
