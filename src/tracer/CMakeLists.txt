cuda_tidy_library(CudaTidyTracer CLANG_PCH
  SOURCES Calls.cpp Collectives.cpp Constants.cpp Control.cpp Expressions.cpp
          Launches.cpp Library.cpp Lifetimes.cpp Memory.cpp Program.cpp
          Promises.cpp Statements.cpp Store.cpp Transfers.cpp Tuples.cpp
  DEPENDS CudaTidySource CudaTidyValues)
