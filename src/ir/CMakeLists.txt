cuda_tidy_library(CudaTidyIr
  SOURCES Number.cpp Print.cpp Term.cpp Threads.cpp Trace.cpp Verify.cpp)
