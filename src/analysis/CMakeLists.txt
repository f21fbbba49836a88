cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES Aliasing.cpp Assumptions.cpp Contract.cpp Costs.cpp Coverage.cpp EarlyUses.cpp Footprint.cpp HostEffects.cpp HostOverflows.cpp HostState.cpp
          KernelUses.cpp LaunchLimits.cpp LostWork.cpp Magnitudes.cpp Refusals.cpp Streams.cpp Summarise.cpp
          Verdicts.cpp WideProducts.cpp
  DEPENDS CudaTidySearch)
