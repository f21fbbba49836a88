cuda_tidy_library(CudaTidyApply
  SOURCES Fixes.cpp FixFormats.cpp Literals.cpp Proof.cpp Signatures.cpp Writing.cpp
  DEPENDS CudaTidyRun)
