cuda_tidy_library(CudaTidyCuda CLANG_PCH
  SOURCES Collectives.cpp Groups.cpp Launches.cpp Library.cpp LibrarySteps.cpp Ptx.cpp PtxSteps.cpp Runtime.cpp Spaces.cpp Traffic.cpp
  DEPENDS CudaTidyIr)
