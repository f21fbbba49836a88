# The project's compiler settings, and the three kinds of target that use them.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The same for every target, as the precompiled header requires.
add_library(CudaTidySettings INTERFACE)
target_link_libraries(CudaTidySettings INTERFACE CudaTidyLlvmHeaders
  # Not for the plugin. As every library names it, it is linked after them all.
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:CudaTidyLlvmLibraries>)
target_include_directories(CudaTidySettings INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/checks)
target_compile_definitions(CudaTidySettings INTERFACE
  CUDA_TIDY_VERSION="${PROJECT_VERSION}"
  CUDA_TIDY_ASSERTIONS=$<BOOL:${CUDA_TIDY_ASSERTIONS}>)
target_compile_options(CudaTidySettings INTERFACE
  -fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections
  -Wall -Wextra $<$<BOOL:${CUDA_TIDY_WERROR}>:-Werror>
  # GCC gives this one falsely, in code inlined from the AST headers.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>
  # Lets ccache reuse the precompiled header.
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
target_link_options(CudaTidySettings INTERFACE LINKER:--gc-sections LINKER:--as-needed)
if(CUDA_TIDY_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(CudaTidySettings INTERFACE ${sanitizers} -O0 -gline-tables-only)
  target_link_options(CudaTidySettings INTERFACE ${sanitizers})
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Empty.cpp CONTENT "")
add_library(CudaTidyPch OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/Empty.cpp)
target_link_libraries(CudaTidyPch PRIVATE CudaTidySettings)
target_precompile_headers(CudaTidyPch PRIVATE
  <clang-tidy/ClangTidyCheck.h>
  <clang-tidy/ClangTidyModule.h>
  <clang/AST/ASTContext.h>
  <clang/AST/Attr.h>
  <clang/AST/ExprCXX.h>
  <clang/AST/StmtCXX.h>
  <clang/Lex/Lexer.h>)

macro(_cuda_tidy_configure name)
  cmake_parse_arguments(ARG "CLANG_PCH;ALWAYS_LINK" "" "SOURCES;DEPENDS" ${ARGN})
  target_sources(${name} PRIVATE ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_DEPENDS} CudaTidySettings)
  # Sources spend most of their time on the same templates of LLVM's.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
  if(ARG_CLANG_PCH)
    target_precompile_headers(${name} REUSE_FROM CudaTidyPch)
  endif()
endmacro()

# cuda_tidy_library(NAME SOURCES ... [DEPENDS ...] [CLANG_PCH] [ALWAYS_LINK])
#
# CLANG_PCH reuses the precompiled Clang headers. ALWAYS_LINK is for code that
# registers itself, which the linker would otherwise leave out.
function(cuda_tidy_library name)
  add_library(${name} STATIC)
  _cuda_tidy_configure(${name} ${ARGN})
  if(ARG_ALWAYS_LINK)
    target_link_options(${name} INTERFACE
      LINKER:--whole-archive,$<TARGET_FILE:${name}>,--no-whole-archive)
  endif()
endfunction()

# cuda_tidy_executable(NAME SOURCES ... [DEPENDS ...] [CLANG_PCH])
#
# A program in bin/, from where it finds the files of Resources.cmake.
function(cuda_tidy_executable name)
  add_executable(${name})
  _cuda_tidy_configure(${name} ${ARGN})
  # Without relocations to apply, the program starts several times sooner.
  target_link_options(${name} PRIVATE -no-pie)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endfunction()

# cuda_tidy_unit_test(NAME SOURCES ... [DEPENDS ...] [CLANG_PCH])
function(cuda_tidy_unit_test name)
  cuda_tidy_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit)
endfunction()
