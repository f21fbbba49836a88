# Each fuzzer compiles its parser itself, with coverage, ASan and UBSan. CTest
# runs a short round from the seeds; for a long one, run bin/fuzz-NAME.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

function(cuda_tidy_fuzzer name)
  cuda_tidy_executable(fuzz-${name} ${ARGN})
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz-${name} PRIVATE ${flags} -O1 -gline-tables-only)
  # A library's unit may have the same sources again; the fuzzer's come first.
  target_link_options(fuzz-${name} PRIVATE ${flags} LINKER:--allow-multiple-definition)
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(MAKE_DIRECTORY ${corpus})
  file(GLOB seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  add_test(NAME fuzz-${name}
    COMMAND fuzz-${name} -seed=1 -runs=30000 -max_len=2048 ${corpus} ${seeds})
  set_tests_properties(fuzz-${name} PROPERTIES LABELS fuzz)
endfunction()

set(src ${PROJECT_SOURCE_DIR}/src)
cuda_tidy_fuzzer(command SOURCES Command.cpp ${src}/compile/NvccOptions.cpp)
cuda_tidy_fuzzer(source SOURCES Source.cpp ${src}/compile/Respell.cpp)
cuda_tidy_fuzzer(baseline
  SOURCES Baseline.cpp ${src}/report/Baseline.cpp DEPENDS CudaTidyReport)
cuda_tidy_fuzzer(result
  SOURCES Result.cpp ${src}/parse/Result.cpp DEPENDS CudaTidyCompile)

# Whatever allocates terms is compiled too, as ASan marks the arena's bytes.
cuda_tidy_fuzzer(summary
  SOURCES Summary.cpp ${src}/ir/Term.cpp ${src}/link/Linker.cpp ${src}/link/Reader.cpp
  DEPENDS CudaTidyLink CudaTidyResult)
set(summaries ${CMAKE_CURRENT_BINARY_DIR}/summaries)
target_compile_definitions(fuzz-summary PRIVATE
  SUMMARIES="${summaries}" CORPUS="${CMAKE_CURRENT_BINARY_DIR}/summary")
add_test(NAME fuzz-summary-seeds
  COMMAND sh -c [[rm -rf "$1" && "$0" --no-cache --write-summaries="$1" . -- -rdc=true; [ $? != 2 ] ]]
          $<TARGET_FILE:cuda-tidy> ${summaries}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/program)
set_tests_properties(fuzz-summary-seeds PROPERTIES LABELS fuzz FIXTURES_SETUP summaries)
set_tests_properties(fuzz-summary PROPERTIES FIXTURES_REQUIRED summaries)
