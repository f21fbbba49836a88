cuda_tidy_library(CudaTidySimulate CLANG_PCH
  SOURCES Sampling.cpp Simulation.cpp
  DEPENDS CudaTidyTracer)
