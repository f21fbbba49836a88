cuda_tidy_library(CudaTidySimulate CLANG_PCH
  SOURCES Evaluate.cpp Inputs.cpp Machine.cpp Scenario.cpp Search.cpp Shadow.cpp
  DEPENDS CudaTidyLaunch)
