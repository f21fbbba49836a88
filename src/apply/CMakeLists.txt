cuda_tidy_library(CudaTidyApply
  SOURCES Fixes.cpp FixFormats.cpp
  DEPENDS CudaTidyRun)
