cuda_tidy_library(CudaTidyResult
  SOURCES Inputs.cpp Result.cpp
  DEPENDS CudaTidyCompile)

# The part that runs Clang, in a worker.
cuda_tidy_library(CudaTidyParse CLANG_PCH
  SOURCES Diagnostics.cpp Frontend.cpp Functions.cpp LibraryBodies.cpp
  DEPENDS CudaTidyConfig CudaTidyResult)
