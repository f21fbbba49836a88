cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES Aliasing.cpp Costs.cpp EarlyUses.cpp Footprint.cpp HostEffects.cpp HostState.cpp
          KernelUses.cpp Magnitudes.cpp Refusals.cpp Streams.cpp Summarise.cpp
          Verdicts.cpp
  DEPENDS CudaTidySearch)
