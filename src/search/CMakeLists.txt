cuda_tidy_library(CudaTidySearch
  SOURCES Beliefs.cpp Cells.cpp Explorer.cpp Grading.cpp Inputs.cpp Obligations.cpp Ownership.cpp Provenance.cpp Recall.cpp Recording.cpp Runs.cpp
          Scenario.cpp Shapes.cpp Solver.cpp Witness.cpp
  DEPENDS CudaTidyExec CudaTidyLaunch CudaTidyProver CudaTidyZ3)
