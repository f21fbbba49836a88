# Finds Z3, and defines CudaTidyZ3. The library is installed beside the plugin,
# so that a wheel needs nothing from the system.

find_path(CUDA_TIDY_Z3_HEADERS z3.h HINTS ${LLVM_INSTALL_PREFIX}/include)
find_library(CUDA_TIDY_Z3_LIBRARY z3 HINTS ${LLVM_LIBRARY_DIR})
if(NOT CUDA_TIDY_Z3_HEADERS OR NOT CUDA_TIDY_Z3_LIBRARY)
  message(FATAL_ERROR
    "cuda-tidy needs Z3. Install libz3-dev (apt) or libz3 (conda-forge), or add its "
    "prefix to CMAKE_PREFIX_PATH.")
endif()

add_library(CudaTidyZ3 INTERFACE)
target_include_directories(CudaTidyZ3 SYSTEM INTERFACE ${CUDA_TIDY_Z3_HEADERS})
target_link_libraries(CudaTidyZ3 INTERFACE ${CUDA_TIDY_Z3_LIBRARY})

# The loader asks for the library by its soname.
execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${CUDA_TIDY_Z3_LIBRARY}
  OUTPUT_VARIABLE z3_headers COMMAND_ERROR_IS_FATAL ANY)
if(z3_headers MATCHES "SONAME +([^ \n]+)")
  file(REAL_PATH ${CUDA_TIDY_Z3_LIBRARY} z3_file)
  install(FILES ${z3_file} DESTINATION ${CUDA_TIDY_LIB_DIR} RENAME ${CMAKE_MATCH_1}
    COMPONENT programs)
endif()
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CUDA_TIDY_LIB_DIR}" "$ORIGIN")
