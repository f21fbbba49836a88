cuda_tidy_library(CudaTidyValues
  SOURCES Binding.cpp Origin.cpp Range.cpp TripCount.cpp Uniformity.cpp
  DEPENDS CudaTidyIr)
