cuda_tidy_library(CudaTidySimulate
  SOURCES Evaluate.cpp Inputs.cpp Machine.cpp Scenario.cpp Search.cpp Shadow.cpp
          Solver.cpp
  DEPENDS CudaTidyLaunch CudaTidyZ3)
