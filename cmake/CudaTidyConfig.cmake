# The CMake package of cuda-tidy.
#
#   cuda_tidy(<target> [ARGS <flag>...])
#
# adds <target>-cuda-tidy, which lints the target's CUDA sources, and makes the
# target cuda-tidy depend on it. CudaTidy::cuda-tidy is the program.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(CudaTidy_FOUND FALSE)
  set(CudaTidy_NOT_FOUND_MESSAGE "cuda-tidy needs CMake 3.20 or later.")
  return()
endif()
cmake_policy(VERSION 3.20)

if(NOT TARGET CudaTidy::cuda-tidy)
  get_filename_component(_cuda_tidy "${CMAKE_CURRENT_LIST_DIR}/../../../bin/cuda-tidy" ABSOLUTE)
  add_executable(CudaTidy::cuda-tidy IMPORTED GLOBAL)
  set_target_properties(CudaTidy::cuda-tidy PROPERTIES IMPORTED_LOCATION "${_cuda_tidy}")
  unset(_cuda_tidy)
endif()

# Records in the lint target which of the target's sources are CUDA.
function(_cuda_tidy_collect_sources target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(source_dir ${target} SOURCE_DIR)
  get_target_property(binary_dir ${target} BINARY_DIR)
  set(pattern "\\.[cC][uU][hH]?$")
  set(files "")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\$<|>$")
      # Part of a generator expression, which is filtered whole below.
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_dir}" OUTPUT_VARIABLE file)
    if(NOT EXISTS "${file}")
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${binary_dir}" OUTPUT_VARIABLE file)
    endif()
    get_source_file_property(language "${file}" TARGET_DIRECTORY ${target} LANGUAGE)
    if(language STREQUAL "CUDA" AND NOT file MATCHES "${pattern}")
      list(APPEND files "${file}")
    endif()
  endforeach()
  # Without files, cuda-tidy would lint the whole project.
  if(NOT files AND NOT sources MATCHES "\\.[cC][uU]")
    message(SEND_ERROR "cuda_tidy(${target}): the target has no CUDA source.")
  endif()
  list(APPEND files "$<FILTER:$<TARGET_PROPERTY:${target},SOURCES>,INCLUDE,${pattern}>")
  set_property(TARGET ${target}-cuda-tidy PROPERTY CUDA_TIDY_FILES "${files}")
endfunction()

function(cuda_tidy target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "ARGS")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "cuda_tidy(${target}): there is no such target.")
  elseif(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cuda_tidy(${target}): put ARGS before ${ARG_UNPARSED_ARGUMENTS}.")
  elseif(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "cuda_tidy(${target}): ${CMAKE_GENERATOR} writes no "
      "compile_commands.json. Use Ninja or a Makefile generator.")
  endif()

  set_property(TARGET ${target} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  get_target_property(source_dir ${target} SOURCE_DIR)
  set(lint ${target}-cuda-tidy)
  add_custom_target(${lint}
    COMMAND CudaTidy::cuda-tidy -p "${CMAKE_BINARY_DIR}"
            "$<TARGET_GENEX_EVAL:${lint},$<TARGET_PROPERTY:${lint},CUDA_TIDY_FILES>>" ${ARG_ARGS}
    WORKING_DIRECTORY "${source_dir}"
    COMMENT "Linting ${target}"
    COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM)
  if(NOT TARGET cuda-tidy)
    add_custom_target(cuda-tidy)
  endif()
  add_dependencies(cuda-tidy ${lint})

  # Sources may still be added, so they are read at the end.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
    CALL _cuda_tidy_collect_sources [[${target}]])")
endfunction()
