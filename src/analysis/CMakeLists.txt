cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES Aliasing.cpp Alignment.cpp Blocks.cpp Bounds.cpp Costs.cpp Divergence.cpp EarlyUses.cpp
          Footprint.cpp GlobalRaces.cpp GridDetector.cpp Handoff.cpp Handover.cpp HostEffects.cpp
          HostState.cpp Intervals.cpp KernelUses.cpp
          Lanes.cpp Magnitudes.cpp Meetings.cpp Protocols.cpp RaceDetector.cpp Races.cpp
          Refusals.cpp Scatter.cpp Streams.cpp Summarise.cpp Taint.cpp Unwritten.cpp
  DEPENDS CudaTidySimulate)
