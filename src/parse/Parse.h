// What every kind of parse shares. This header is private to this folder.

#ifndef CUDA_TIDY_PARSE_PARSE_H
#define CUDA_TIDY_PARSE_PARSE_H

#include "parse/Frontend.h"
#include "parse/Inputs.h"
#include "parse/ParseErrors.h"
#include "clang/Tooling/Tooling.h"

namespace cudatidy {

/// Runs Clang once, and collects its errors and the files that it reads.
class Parse : public clang::tooling::FrontendActionFactory {
public:
  Parse(const CompileCommand &Command, const Shortcuts &Allowed,
        llvm::ArrayRef<Repair> Repairs = {});

  Result run();

  /// Adds what every parse needs to the consumer of an action, which may be
  /// null.
  std::unique_ptr<clang::ASTConsumer>
  consumer(clang::CompilerInstance &Compiler,
           std::unique_ptr<clang::ASTConsumer> Own);

protected:
  virtual void configure(clang::CompilerInvocation &) {}
  /// Called before the file is read. It may return a consumer of its own.
  virtual std::unique_ptr<clang::ASTConsumer>
  start(clang::CompilerInstance &Compiler, llvm::StringRef File);
  virtual void finish(clang::CompilerInstance &Compiler) = 0;

  const CompileCommand &Command;
  const Shortcuts &Allowed;
  llvm::IntrusiveRefCntPtr<RecordingFileSystem> Files;
  DiagnosticConverter Converter;
  ParseErrors Errors;
  Result Made;

private:
  std::unique_ptr<clang::FrontendAction> create() override;
  bool runInvocation(std::shared_ptr<clang::CompilerInvocation> Invocation,
                     clang::FileManager *Manager,
                     std::shared_ptr<clang::PCHContainerOperations> Ops,
                     clang::DiagnosticConsumer *Consumer) override;
  void addFiles(const clang::SourceManager &Sources);

  llvm::ArrayRef<Repair> Repairs;
  std::vector<clang::FileID> Entered;
  bool HasFinished = false;
};

} // namespace cudatidy

#endif
