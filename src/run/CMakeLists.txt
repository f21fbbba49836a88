cuda_tidy_library(CudaTidyRun
  SOURCES Cache.cpp Merge.cpp Preambles.cpp Runner.cpp Workers.cpp
  DEPENDS CudaTidyParse CudaTidyProject)
# The cache tells builds apart by it.
target_link_options(CudaTidyRun INTERFACE LINKER:--build-id)
