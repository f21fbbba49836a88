cuda_tidy_unit_test(AnalysisTests CLANG_PCH
  SOURCES MachineTest.cpp OrderingTest.cpp OriginTest.cpp PropertyTest.cpp SearchTest.cpp
    TermTest.cpp UniformityTest.cpp Parsed.cpp
  DEPENDS CudaTidyAnalysis CudaTidyCompile)
