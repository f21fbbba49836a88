# The files that the programs find relative to themselves. The build tree and
# the installed tree have the same layout:
#
#   bin/                            the programs
#   lib/cuda-tidy/clang/include/    Clang's resource headers
#   share/cuda-tidy/include/        the nvcc compatibility headers
#   share/cuda-tidy/reader/         what finds the CUDA in Python files
#   lib/cuda-tidy/CudaTidyPlugin.so
#   lib/cmake/CudaTidy/             the CMake package

set(CUDA_TIDY_LIB_DIR lib/cuda-tidy)
set(clang_headers ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include)
if(NOT EXISTS ${clang_headers}/stddef.h)
  message(FATAL_ERROR "Clang's resource headers are not in ${clang_headers}. "
    "Install clang-${LLVM_VERSION_MAJOR}.")
endif()
file(REAL_PATH ${clang_headers} clang_headers)

function(_cuda_tidy_resource source destination)
  cmake_path(GET destination PARENT_PATH parent)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${parent})
  file(CREATE_LINK ${source} ${PROJECT_BINARY_DIR}/${destination} SYMBOLIC)
  install(DIRECTORY ${source}/ DESTINATION ${destination} COMPONENT programs
    PATTERN __pycache__ EXCLUDE)
endfunction()

_cuda_tidy_resource(${clang_headers} ${CUDA_TIDY_LIB_DIR}/clang/include)
_cuda_tidy_resource(${PROJECT_SOURCE_DIR}/src/compile/include share/cuda-tidy/include)
_cuda_tidy_resource(${PROJECT_SOURCE_DIR}/src/python/reader share/cuda-tidy/reader)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/lib/cmake/CudaTidy)
configure_file(cmake/CudaTidyConfig.cmake ${package}/CudaTidyConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/CudaTidyConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(DIRECTORY ${package} DESTINATION lib/cmake COMPONENT programs)
install(FILES LICENSE DESTINATION share/cuda-tidy COMPONENT programs)
