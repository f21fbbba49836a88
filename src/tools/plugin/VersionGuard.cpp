// Stops a clang-tidy of another LLVM version with a message, before the plugin
// touches classes whose layout differs.
#include "llvm/Config/llvm-config.h"
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

/// Runs before the plugin's other initializers.
__attribute__((constructor(101))) static void checkHostVersion() {
  using GetVersionFn = void (*)(unsigned *, unsigned *, unsigned *);
  const auto GetVersion =
      reinterpret_cast<GetVersionFn>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  if (!GetVersion)
    return;
  unsigned Major = 0, Minor = 0, Patch = 0;
  GetVersion(&Major, &Minor, &Patch);
  if (Major == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr,
               "error: the cuda-tidy plugin was built for LLVM %d, but this "
               "clang-tidy is LLVM %u; use clang-tidy %d or rebuild the "
               "plugin\n",
               LLVM_VERSION_MAJOR, Major, LLVM_VERSION_MAJOR);
  std::_Exit(2);
}
