cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES Aliasing.cpp Divergence.cpp Footprint.cpp Handover.cpp Intervals.cpp
          Lanes.cpp Races.cpp
  DEPENDS CudaTidySimulate)
