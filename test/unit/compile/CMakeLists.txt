cuda_tidy_unit_test(CompileTests
  SOURCES DatabaseTest.cpp NvccOptionsTest.cpp RespellTest.cpp TranslateTest.cpp
  DEPENDS CudaTidyCompile CudaTidyDialect)
