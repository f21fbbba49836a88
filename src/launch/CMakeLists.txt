cuda_tidy_library(CudaTidyLaunch CLANG_PCH
  SOURCES Contexts.cpp Dump.cpp Unseen.cpp
  DEPENDS CudaTidyTracer)
