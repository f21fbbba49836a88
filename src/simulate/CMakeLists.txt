cuda_tidy_library(CudaTidySimulate CLANG_PCH
  SOURCES Barriers.cpp Evaluate.cpp Faults.cpp Layout.cpp Ledger.cpp
          Machine.cpp Recorder.cpp Scenario.cpp Scheduler.cpp Search.cpp
  DEPENDS CudaTidySearch)
