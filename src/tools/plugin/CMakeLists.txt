cuda_tidy_library(CudaTidyModule CLANG_PCH ALWAYS_LINK
  SOURCES Module.cpp
  DEPENDS CudaTidyChecks CudaTidyDialect)

# Clang and LLVM are left undefined: the clang-tidy that loads it has them.
add_library(CudaTidyPlugin MODULE VersionGuard.cpp)
target_link_libraries(CudaTidyPlugin PRIVATE CudaTidyModule ${CMAKE_DL_LIBS})
set_target_properties(CudaTidyPlugin PROPERTIES
  PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CUDA_TIDY_LIB_DIR})
install(TARGETS CudaTidyPlugin DESTINATION ${CUDA_TIDY_LIB_DIR} COMPONENT programs)
