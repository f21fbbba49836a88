cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES Aliasing.cpp Assumptions.cpp Contract.cpp Costs.cpp Coverage.cpp Footprint.cpp
          LaunchLimits.cpp LostWork.cpp Magnitudes.cpp Proofs.cpp Refusals.cpp Summarise.cpp
          Verdicts.cpp WideProducts.cpp
          host/Captures.cpp host/EarlyUses.cpp host/Events.cpp host/FreshMemory.cpp
          host/Handles.cpp host/HostEffects.cpp host/HostOverflows.cpp host/HostState.cpp
          host/KernelUses.cpp host/Overruns.cpp host/Queues.cpp host/Streams.cpp host/Timeline.cpp
  DEPENDS CudaTidySearch CudaTidyProver)
