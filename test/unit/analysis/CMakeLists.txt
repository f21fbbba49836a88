cuda_tidy_unit_test(AnalysisTests CLANG_PCH
  SOURCES OriginTest.cpp PropertyTest.cpp TermTest.cpp UniformityTest.cpp Parsed.cpp
  DEPENDS CudaTidyAnalysis CudaTidyCompile)
