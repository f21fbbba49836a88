cuda_tidy_library(CudaTidyValues CLANG_PCH
  SOURCES Extents.cpp Origin.cpp Range.cpp TripCount.cpp Uniformity.cpp
  DEPENDS CudaTidyIr)
