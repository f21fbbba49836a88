cuda_tidy_executable(cuda-tidy
  SOURCES Commands.cpp Lint.cpp Main.cpp Options.cpp Conclusion.cpp
  DEPENDS CudaTidyApply CudaTidyReproduce CudaTidyModule CudaTidyStockChecks)
install(TARGETS cuda-tidy DESTINATION bin COMPONENT programs)
