// cuda-tidy-clangd: LLVM's clangd, with the cuda-* checks linked in.
#include "compile/Installation.h"
#include "llvm/Support/raw_ostream.h"
#include <memory>

namespace clang::clangd {

int clangdMain(int Argc, char *Argv[]);

namespace remote {
/// Stands in for the gRPC client of a remote index. The result is a null
/// pointer to a class that is in no installed header.
std::unique_ptr<char> getClient(llvm::StringRef, llvm::StringRef) {
  llvm::errs() << "cuda-tidy-clangd does not support a remote index\n";
  return nullptr;
}
} // namespace remote
} // namespace clang::clangd

int main(int Argc, char *Argv[]) {
  // First, so that the user's own --resource-dir wins.
  std::string ResourceDir =
      "--resource-dir=" + cudatidy::ownFile("lib/cuda-tidy/clang");
  std::vector<char *> Arguments(Argv, Argv + Argc + 1);
  Arguments.insert(Arguments.begin() + 1, ResourceDir.data());
  return clang::clangd::clangdMain(Argc + 1, Arguments.data());
}
