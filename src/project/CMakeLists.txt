cuda_tidy_library(CudaTidyConfig CLANG_PCH
  SOURCES Config.cpp
  DEPENDS CudaTidyChecks CudaTidyCompile)

cuda_tidy_library(CudaTidyProject
  SOURCES Architectures.cpp Directives.cpp Embedded.cpp Git.cpp Guesses.cpp Includes.cpp
          Origins.cpp Project.cpp Python.cpp Rest.cpp Sharing.cpp Sources.cpp TextIndex.cpp Torch.cpp Words.cpp
  DEPENDS CudaTidyConfig CudaTidyReport)
