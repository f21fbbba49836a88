cuda_tidy_library(CudaTidyTracer CLANG_PCH
  SOURCES Allocations.cpp Assembly.cpp Atomics.cpp Calls.cpp Collectives.cpp Constants.cpp Control.cpp Crossings.cpp
          Expressions.cpp Facts.cpp HostCalls.cpp HostLibraries.cpp Launches.cpp Library.cpp Lifetimes.cpp Linkage.cpp Memory.cpp
          Program.cpp Promises.cpp Replay.cpp Statements.cpp Steps.cpp Store.cpp Tensors.cpp Transfers.cpp
          Tuples.cpp Unions.cpp
  DEPENDS CudaTidySource CudaTidyLink)
