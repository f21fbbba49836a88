cuda_tidy_library(CudaTidyIr CLANG_PCH
  SOURCES Term.cpp Trace.cpp
  DEPENDS CudaTidyCuda)
