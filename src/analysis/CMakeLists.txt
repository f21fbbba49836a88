cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES Aliasing.cpp Blocks.cpp Divergence.cpp Footprint.cpp Handover.cpp
          Intervals.cpp Lanes.cpp RaceDetector.cpp Races.cpp
  DEPENDS CudaTidySimulate)
