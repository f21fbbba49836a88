file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
cuda_tidy_library(CudaTidyChecks CLANG_PCH SOURCES ${sources} DEPENDS CudaTidyAnalysis CudaTidyFixes)
