# A small nvcc project with typical faults. `./dev demo` lints it.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "")
project(Smoothing LANGUAGES CUDA)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(smoothing src/blur.cu src/norm.cu)
target_include_directories(smoothing PRIVATE include)
target_compile_features(smoothing PRIVATE cuda_std_17)
