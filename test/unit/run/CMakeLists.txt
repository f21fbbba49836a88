cuda_tidy_unit_test(RunTests
  SOURCES IncludesTest.cpp ResultTest.cpp FixesTest.cpp SharingTest.cpp
          WordsTest.cpp WorkersTest.cpp
  DEPENDS CudaTidyApply)
