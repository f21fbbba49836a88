if(NOT EXISTS ${LLVM_LIBRARY_DIR}/libclangdMain.a)
  message(WARNING "This LLVM has no libclangdMain.a, so cuda-tidy-clangd is not built.")
  return()
endif()

cuda_tidy_executable(cuda-tidy-clangd
  SOURCES Commands.cpp Hovers.cpp Declarations.cpp HeaderFixes.cpp Main.cpp Protocol.cpp
    PythonFiles.cpp RecentVerdicts.cpp Summaries.cpp TidyOptions.cpp
  DEPENDS CudaTidyRun CudaTidyModule CudaTidyStockChecks)
# The refactorings register themselves.
target_link_options(cuda-tidy-clangd PRIVATE
  LINKER:--whole-archive,${LLVM_LIBRARY_DIR}/libclangDaemonTweaks.a,--no-whole-archive)

# Has the linker send clangd's calls of the functions in Hooks.h to us.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Hooks.h)
file(READ Hooks.h hooks)
string(REGEX REPLACE "\" *\\\\?\n *\"" "" hooks "${hooks}")
string(REGEX MATCHALL "_ZN[A-Za-z0-9_]+" symbols "${hooks}")
list(TRANSFORM symbols PREPEND LINKER:--wrap=)
target_link_options(cuda-tidy-clangd PRIVATE ${symbols})

install(TARGETS cuda-tidy-clangd DESTINATION bin COMPONENT programs)
