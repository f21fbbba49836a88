cuda_tidy_library(CudaTidyIr CLANG_PCH
  SOURCES Print.cpp Term.cpp Trace.cpp Verify.cpp
  DEPENDS CudaTidyCuda)
