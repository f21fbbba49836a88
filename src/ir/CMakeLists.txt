cuda_tidy_library(CudaTidyIr
  SOURCES Fingerprint.cpp Number.cpp Print.cpp Spell.cpp Term.cpp Threads.cpp Trace.cpp Verify.cpp)
