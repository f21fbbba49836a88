cuda_tidy_library(CudaTidyChecks SOURCES Checks.cpp)
