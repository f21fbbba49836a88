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

foreach(folder src/cuda src/analysis src/fixes checks src/compile src/run
               src/report src/tools/plugin src/tools/command src/tools/clangd)
  file(GLOB listing CONFIGURE_DEPENDS ${folder}/CMakeLists.tx[t])
  if(listing)
    add_subdirectory(${folder})
  endif()
endforeach()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
endif()
