cuda_tidy_library(CudaTidyProver
  SOURCES Arithmetic.cpp Bounds.cpp Convergence.cpp Execution.cpp Obstacle.cpp Overflow.cpp Prover.cpp Races.cpp
          Written.cpp
  DEPENDS CudaTidyExec CudaTidyLaunch CudaTidyZ3)
