# Each fuzzer compiles its parser itself, with coverage, ASan and UBSan. CTest
# runs a short round from the seeds; for a long one, run bin/fuzz-NAME.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

function(cuda_tidy_fuzzer name)
  cuda_tidy_executable(fuzz-${name} ${ARGN})
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz-${name} PRIVATE ${flags} -O1 -gline-tables-only)
  target_link_options(fuzz-${name} PRIVATE ${flags})
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(MAKE_DIRECTORY ${corpus})
  add_test(NAME fuzz-${name} COMMAND fuzz-${name} -seed=1 -runs=30000 -max_len=1024
    ${corpus} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  set_tests_properties(fuzz-${name} PROPERTIES LABELS fuzz)
endfunction()

set(src ${PROJECT_SOURCE_DIR}/src)
cuda_tidy_fuzzer(command SOURCES Command.cpp ${src}/compile/NvccOptions.cpp)
cuda_tidy_fuzzer(source SOURCES Source.cpp ${src}/compile/Respell.cpp)
cuda_tidy_fuzzer(baseline
  SOURCES Baseline.cpp ${src}/report/Baseline.cpp DEPENDS CudaTidyReport)
cuda_tidy_fuzzer(result
  SOURCES Result.cpp ${src}/parse/Result.cpp DEPENDS CudaTidyCompile)
