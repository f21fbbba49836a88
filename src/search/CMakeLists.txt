cuda_tidy_library(CudaTidySearch
  SOURCES Explorer.cpp Grading.cpp Inputs.cpp Obligations.cpp Provenance.cpp Runs.cpp
          Scenario.cpp Solver.cpp Witness.cpp
  DEPENDS CudaTidyExec CudaTidyLaunch CudaTidyZ3)
