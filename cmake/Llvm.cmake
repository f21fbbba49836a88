# Finds LLVM and Clang, and defines:
#   CudaTidyLlvmHeaders    what every source needs to include them
#   CudaTidyLlvmLibraries  what every program links

if(NOT LLVM_DIR)
  find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config-19 llvm-config)
  if(LLVM_CONFIG)
    execute_process(COMMAND ${LLVM_CONFIG} --cmakedir
      OUTPUT_VARIABLE llvm_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
endif()
find_package(LLVM CONFIG HINTS ${llvm_hint})
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 19 OR
   NOT EXISTS ${LLVM_INCLUDE_DIR}/clang-tidy/ClangTidyCheck.h)
  unset(LLVM_DIR CACHE)
  unset(LLVM_CONFIG CACHE)
  message(FATAL_ERROR
    "cuda-tidy needs LLVM 19 or 22 with Clang's and clang-tidy's headers. "
    "Install llvm-22-dev, libclang-22-dev and libclang-cpp22-dev (apt) or "
    "clangdev and llvmdev (conda-forge), or set LLVM_DIR.")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} in ${LLVM_INSTALL_PREFIX}")

add_library(CudaTidyLlvmHeaders INTERFACE)
target_include_directories(CudaTidyLlvmHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(CudaTidyLlvmHeaders INTERFACE -fno-rtti)
endif()

# The archives are named by path. Clang's imported targets would bring in the
# shared libraries as well, and with them z3, libxml2 and ICU.
find_package(Threads REQUIRED)
add_library(CudaTidyLlvmLibraries INTERFACE)
if(CUDA_TIDY_STATIC AND EXISTS ${LLVM_LIBRARY_DIR}/libclangAST.a AND
   EXISTS ${LLVM_LIBRARY_DIR}/libLLVMSupport.a)
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  if(LLVM_ENABLE_ZLIB)
    find_library(CUDA_TIDY_ZLIB NAMES libz.a z HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
    list(APPEND archives ${CUDA_TIDY_ZLIB})
  endif()
  if(LLVM_ENABLE_ZSTD)
    find_library(CUDA_TIDY_ZSTD NAMES libzstd.a zstd HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
    list(APPEND archives ${CUDA_TIDY_ZSTD})
  endif()
  if(SKBUILD) # A wheel runs on machines with an older libstdc++.
    add_link_options(-static-libstdc++ -static-libgcc LINKER:--exclude-libs=libstdc++.a)
  endif()
  add_library(CudaTidyNoZ3 OBJECT src/support/NoZ3.cpp)
  target_link_libraries(CudaTidyNoZ3 PRIVATE CudaTidyLlvmHeaders)
  target_link_libraries(CudaTidyLlvmLibraries INTERFACE $<TARGET_OBJECTS:CudaTidyNoZ3>)
  add_dependencies(CudaTidyLlvmLibraries CudaTidyNoZ3)
else()
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libclangTidy*.a ${LLVM_LIBRARY_DIR}/libclangDaemon*.a)
  foreach(name IncludeCleaner Query ApplyReplacements)
    if(EXISTS ${LLVM_LIBRARY_DIR}/libclang${name}.a)
      list(APPEND archives ${LLVM_LIBRARY_DIR}/libclang${name}.a)
    endif()
  endforeach()
  find_library(CUDA_TIDY_CLANG_CPP clang-cpp PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
  set(shared_libraries ${CUDA_TIDY_CLANG_CPP} LLVM)
endif()
file(GLOB clangd ${LLVM_LIBRARY_DIR}/libclangdMain.a ${LLVM_LIBRARY_DIR}/libclangdSupport.a)
target_link_libraries(CudaTidyLlvmLibraries INTERFACE
  -Wl,--start-group ${clangd} ${archives} -Wl,--end-group
  ${shared_libraries} Threads::Threads ${CMAKE_DL_LIBS} rt)

# clang-tidy's own modules register themselves, so nothing refers to them.
add_library(CudaTidyStockChecks INTERFACE)
file(GLOB modules ${LLVM_LIBRARY_DIR}/libclangTidy*Module.a)
foreach(module IN LISTS modules)
  string(REGEX REPLACE ".*libclangTidy(.*)\\.a" "\\1AnchorSource" anchor ${module})
  string(LENGTH ${anchor} length)
  target_link_options(CudaTidyStockChecks INTERFACE
    LINKER:--undefined=_ZN5clang4tidy${length}${anchor}E)
endforeach()
