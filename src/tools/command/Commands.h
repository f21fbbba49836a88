// The things that the command can be asked to do.
#ifndef CUDA_TIDY_TOOLS_COMMAND_COMMANDS_H
#define CUDA_TIDY_TOOLS_COMMAND_COMMANDS_H

#include "tools/command/Options.h"

namespace cudatidy {

llvm::Expected<ExitCode> lint(const Options &Wanted);

llvm::Error listChecks(const Options &Wanted);
llvm::Error dumpConfig(const Options &Wanted);
/// For --dump-trace and --explain-costs.
llvm::Error printAnalysis(const Options &Wanted);
llvm::Error explain(llvm::StringRef Check);
llvm::Error printPluginPath();
llvm::Error initProject();
llvm::Error exportCommands(const Options &Wanted);

} // namespace cudatidy

#endif
