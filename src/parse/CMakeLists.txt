cuda_tidy_library(CudaTidyResult
  SOURCES Changes.cpp Inputs.cpp Portable.cpp Result.cpp
  DEPENDS CudaTidyCompile)

# The part that runs Clang, in a worker.
cuda_tidy_library(CudaTidyParse CLANG_PCH
  SOURCES Cures.cpp Diagnostics.cpp Frontend.cpp Functions.cpp HostOnly.cpp LibraryBodies.cpp
          Parse.cpp ParseErrors.cpp Precompile.cpp Survey.cpp
  DEPENDS CudaTidyScenario CudaTidyConfig CudaTidyDialect CudaTidyResult)
