// Reads a compile command: which compiler it runs, whether that compiles CUDA,
// and what its flags say.
#ifndef CUDA_TIDY_COMPILE_COMMAND_H
#define CUDA_TIDY_COMPILE_COMMAND_H

#include "compile/NvccOptions.h"
#include "clang/Tooling/CompilationDatabase.h"

namespace cudatidy {

using clang::tooling::CompileCommand;

struct ParsedCommand {
  std::string Compiler;
  /// What follows the compiler, with options files expanded.
  std::vector<std::string> Args;
  NvccOptions Options;
  /// Whether Clang compiles it, in its own CUDA mode.
  bool IsClang = false;
};

llvm::Expected<ParsedCommand> parseCommand(const CompileCommand &Command);

/// What follows the compiler in any command, with each @file expanded.
llvm::Expected<std::vector<std::string>>
hostArguments(const CompileCommand &Command);

/// The position of the compiler's name, after ccache and the like.
size_t compilerPosition(llvm::ArrayRef<std::string> Line);

/// Whether the name ends in .cu or .cuh, in either case.
bool hasCudaExtension(llvm::StringRef File);

/// Whether the name is that of a C++ source, such as a.cpp.
bool hasCppExtension(llvm::StringRef File);

/// The same, or a C source.
bool isHostSource(llvm::StringRef File);

/// Whether the command compiles its file as CUDA.
bool isCudaCommand(const CompileCommand &Command);

} // namespace cudatidy

#endif
