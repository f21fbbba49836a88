cuda_tidy_library(CudaTidyApply
  SOURCES Architectures.cpp Fixes.cpp FixFormats.cpp Proof.cpp Signatures.cpp Writing.cpp
  DEPENDS CudaTidyRun)
