cuda_tidy_executable(cuda-tidy
  SOURCES Commands.cpp Lint.cpp Main.cpp Options.cpp Conclusion.cpp
  DEPENDS CudaTidyApply CudaTidyReproduce CudaTidyModule CudaTidyStockChecks)
if(CUDA_TIDY_BOLT)
  target_link_options(cuda-tidy PRIVATE LINKER:--emit-relocs)
  add_custom_command(TARGET cuda-tidy POST_BUILD
    COMMAND ${PROJECT_SOURCE_DIR}/tools/bolt.sh ${CUDA_TIDY_BOLT} $<TARGET_FILE:cuda-tidy>)
endif()
install(TARGETS cuda-tidy DESTINATION bin COMPONENT programs)
