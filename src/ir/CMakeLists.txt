cuda_tidy_library(CudaTidyIr
  SOURCES Print.cpp Term.cpp Threads.cpp Trace.cpp Verify.cpp)
