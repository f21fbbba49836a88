#include "Parsed.h"

#include "compile/Translate.h"
#include "cuda/Spaces.h"
#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/Tooling.h"

namespace cudatidy {

Parsed::Parsed(const std::string &Code) {
  const std::string File = "/input.cu";
  std::vector<std::string> Flags =
      llvm::cantFail(translate(defaultCommand(File))).CommandLine;
  Flags.erase(Flags.begin());
  llvm::erase_if(Flags, [&](const std::string &Flag) {
    return Flag == File || Flag == "--";
  });
  Ast = tooling::buildASTFromCodeWithArgs(Code, Flags, File);
  Unit = std::make_unique<Program>(Ast->getASTContext(), ProjectNames());
}

Parsed::~Parsed() = default;

bool Parsed::hasErrors() const {
  return Ast->getDiagnostics().hasErrorOccurred();
}

const Trace &Parsed::trace(StringRef Function) {
  for (const FunctionDecl *Candidate : Unit->index().functions())
    if (nameOf(*Candidate) == Function)
      return Unit->launchedTrace(*Candidate);
  llvm::report_fatal_error("no function named " + Function);
}

std::vector<const Event *> Parsed::stores(StringRef Function) {
  std::vector<const Event *> Result;
  for (const Event &E : trace(Function).Events)
    if (E.Kind == Event::Write)
      Result.push_back(&E);
  return Result;
}

} // namespace cudatidy
