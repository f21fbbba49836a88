cuda_tidy_library(CudaTidyTracer CLANG_PCH
  SOURCES Allocations.cpp Calls.cpp Collectives.cpp Constants.cpp Control.cpp Crossings.cpp
          Expressions.cpp Launches.cpp Library.cpp Lifetimes.cpp Linkage.cpp Memory.cpp
          Program.cpp Promises.cpp Statements.cpp Store.cpp Summarise.cpp Transfers.cpp
          Tuples.cpp
  DEPENDS CudaTidySource CudaTidyLink)
