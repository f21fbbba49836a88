cuda_tidy_library(CudaTidyFixes CLANG_PCH
  SOURCES Lines.cpp Hoisting.cpp Qualifiers.cpp Widening.cpp
  DEPENDS CudaTidySource CudaTidyValues)
