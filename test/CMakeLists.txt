find_package(GTest REQUIRED)
find_program(CUDA_TIDY_CLANG_TIDY clang-tidy
  PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

add_subdirectory(unit/analysis)
add_subdirectory(unit/compile)
add_subdirectory(unit/run)
add_subdirectory(unit/report)
add_subdirectory(fuzz)

# Each pytest file is one test, labelled with its top folder.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX MATCH "^[^/]+" label ${script})
  add_test(NAME ${script}
    COMMAND pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${script} PROPERTIES
    LABELS ${label}
    ENVIRONMENT "CUDA_TIDY_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
