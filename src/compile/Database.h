// Finds and reads compile_commands.json.
#ifndef CUDA_TIDY_COMPILE_DATABASE_H
#define CUDA_TIDY_COMPILE_DATABASE_H

#include "compile/Translate.h"
#include <optional>

namespace cudatidy {

inline constexpr const char *DatabaseName = "compile_commands.json";
inline constexpr const char *FlagsFileName = "compile_flags.txt";

/// The path of the compile_commands.json in Folder, in a parent, or in one of
/// their build* folders.
std::optional<std::string> findDatabase(llvm::StringRef Folder);

/// Every entry that has a command, with Directory and Filename made absolute.
/// Options files are left for translate() to read.
llvm::Expected<std::vector<CompileCommand>> readDatabase(llvm::StringRef Path);

/// The text of a database with these entries.
std::string formatDatabase(llvm::ArrayRef<CompileCommand> Commands);

} // namespace cudatidy

#endif
