cuda_tidy_library(CudaTidyValues
  SOURCES Binding.cpp Items.cpp Origin.cpp Polynomial.cpp Range.cpp TripCount.cpp Uniformity.cpp
  DEPENDS CudaTidyIr)
