cuda_tidy_library(CudaTidyLaunch CLANG_PCH
  SOURCES Contexts.cpp Dependence.cpp Dump.cpp Extents.cpp Sweeps.cpp Unseen.cpp
  DEPENDS CudaTidyTracer)
