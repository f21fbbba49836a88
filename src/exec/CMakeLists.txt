cuda_tidy_library(CudaTidyExec
  SOURCES Accesses.cpp Aggregates.cpp Benign.cpp Collectives.cpp Copies.cpp Hangs.cpp Mbarriers.cpp Steps.cpp Evaluate.cpp Flags.cpp Loops.cpp
          Memory.cpp Ordering.cpp Plan.cpp RaceDetector.cpp Schedule.cpp
  DEPENDS CudaTidyValues)
