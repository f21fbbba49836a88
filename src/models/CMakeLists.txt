cuda_tidy_library(CudaTidyModels CLANG_PCH
  SOURCES Libraries.cpp Runtime.cpp Torch.cpp
  DEPENDS CudaTidyCuda)
