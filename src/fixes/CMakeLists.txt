cuda_tidy_library(CudaTidyFixes CLANG_PCH
  SOURCES Assertions.cpp Hoisting.cpp Lines.cpp Narrowing.cpp Naturals.cpp Promises.cpp Qualifiers.cpp Widening.cpp
  DEPENDS CudaTidySource CudaTidyValues)
