cuda_tidy_library(CudaTidyValues
  SOURCES Origin.cpp Range.cpp TripCount.cpp Uniformity.cpp
  DEPENDS CudaTidyIr)
