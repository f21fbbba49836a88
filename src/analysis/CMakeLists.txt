cuda_tidy_library(CudaTidyAnalysis CLANG_PCH
  SOURCES
    Aliasing.cpp Constants.cpp Divergence.cpp Extents.cpp Footprint.cpp
    Gaps.cpp Handover.cpp Index.cpp Lanes.cpp Macros.cpp Mentions.cpp Names.cpp
    Origin.cpp Program.cpp Races.cpp Range.cpp
    Sampling.cpp Simulation.cpp Store.cpp Term.cpp Text.cpp Trace.cpp
    TripCount.cpp Unrolling.cpp Uniformity.cpp Uses.cpp Walk.cpp WrittenUses.cpp
    tracer/Calls.cpp tracer/Collectives.cpp tracer/Control.cpp
    tracer/Expressions.cpp tracer/Launches.cpp tracer/Library.cpp
    tracer/Memory.cpp tracer/Promises.cpp tracer/Statements.cpp
    tracer/Transfers.cpp
  DEPENDS CudaTidyCuda)
