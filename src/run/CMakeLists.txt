cuda_tidy_library(CudaTidyRun
  SOURCES Cache.cpp HeaderChain.cpp Link.cpp Merge.cpp OtherPasses.cpp Parking.cpp Preambles.cpp
          Relatives.cpp RepairBook.cpp Runner.cpp StoredProgram.cpp Workers.cpp
  DEPENDS CudaTidyParse CudaTidyProject)
# The cache tells builds apart by it.
target_link_options(CudaTidyRun INTERFACE LINKER:--build-id)
