# The part that runs Clang, in a worker.
cuda_tidy_library(CudaTidyFrontend CLANG_PCH
  SOURCES Config.cpp Diagnostics.cpp Frontend.cpp Functions.cpp LibraryBodies.cpp
  DEPENDS CudaTidyChecks CudaTidyResult)

cuda_tidy_library(CudaTidyResult
  SOURCES Inputs.cpp Result.cpp
  DEPENDS CudaTidyCompile)

cuda_tidy_library(CudaTidyRun
  SOURCES Cache.cpp Fixes.cpp FixFormats.cpp Git.cpp Includes.cpp Merge.cpp
          Preambles.cpp Project.cpp Runner.cpp Workers.cpp
  DEPENDS CudaTidyFrontend CudaTidyReport)
# The cache tells builds apart by it.
target_link_options(CudaTidyRun INTERFACE LINKER:--build-id)
