cuda_tidy_library(CudaTidyValues CLANG_PCH
  SOURCES Origin.cpp Range.cpp TripCount.cpp Uniformity.cpp
  DEPENDS CudaTidyIr)
