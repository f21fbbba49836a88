cmake_minimum_required(VERSION 3.20)
# LLVM's package runs C compile checks.
project(CudaTidy VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)
option(CUDA_TIDY_WERROR "Treat compiler warnings as errors" OFF)
option(CUDA_TIDY_STATIC "Link LLVM's static archives where they exist" ON)
option(CUDA_TIDY_SANITIZE "Build with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Llvm.cmake)
include(cmake/Targets.cmake)
include(cmake/Resources.cmake)

add_subdirectory(src/cuda)
add_subdirectory(src/analysis)
add_subdirectory(src/fixes)
add_subdirectory(checks)
add_subdirectory(src/compile)
add_subdirectory(src/run)
add_subdirectory(src/report)
add_subdirectory(src/tools/plugin)
add_subdirectory(src/tools/command)
add_subdirectory(src/tools/clangd)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
