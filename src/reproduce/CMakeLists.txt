# The part that a worker runs.
cuda_tidy_library(CudaTidyScenario CLANG_PCH
  SOURCES Scenario.cpp Setup.cpp
  DEPENDS CudaTidyAnalysis)

set(files "")
foreach(name harness.cuh frames.py judge.py probes.py run.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS harness/${name})
  file(READ harness/${name} text)
  string(APPEND files "{\"${name}\", R\"harness_file(${text})harness_file\"},\n")
endforeach()
file(CONFIGURE OUTPUT Harness.inc CONTENT "@files@" @ONLY)

cuda_tidy_library(CudaTidyReproduce SOURCES Folders.cpp DEPENDS CudaTidyReport)
target_include_directories(CudaTidyReproduce PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
