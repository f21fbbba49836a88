cuda_tidy_library(CudaTidyCuda CLANG_PCH
  SOURCES Atomics.cpp Collectives.cpp Groups.cpp Launches.cpp Library.cpp LibrarySteps.cpp Math.cpp
          Ptx.cpp PtxSteps.cpp Spaces.cpp Traffic.cpp
  DEPENDS CudaTidyIr)
