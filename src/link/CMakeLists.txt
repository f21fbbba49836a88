cuda_tidy_library(CudaTidyLink
  SOURCES Graph.cpp Linker.cpp Reader.cpp Waits.cpp Writer.cpp
  DEPENDS CudaTidyValues)
