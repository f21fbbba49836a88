cuda_tidy_library(CudaTidyCuda CLANG_PCH
  SOURCES Collectives.cpp Groups.cpp Launches.cpp Library.cpp Ptx.cpp Spaces.cpp
  DEPENDS CudaTidyIr)
