cuda_tidy_unit_test(AnalysisTests CLANG_PCH
  SOURCES Parsed.cpp OriginTest.cpp PropertyTest.cpp TermTest.cpp UniformityTest.cpp
  DEPENDS CudaTidyAnalysis CudaTidyCompile)
