cuda_tidy_library(CudaTidyLink
  SOURCES Effects.cpp Graph.cpp Linker.cpp Reader.cpp Waits.cpp Writer.cpp
  DEPENDS CudaTidyValues)
