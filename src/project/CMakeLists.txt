cuda_tidy_library(CudaTidyConfig CLANG_PCH
  SOURCES Config.cpp
  DEPENDS CudaTidyChecks CudaTidyCompile)

cuda_tidy_library(CudaTidyProject
  SOURCES Git.cpp Includes.cpp Project.cpp Sources.cpp Torch.cpp
  DEPENDS CudaTidyConfig CudaTidyReport)
