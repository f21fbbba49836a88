set(folder ${PROJECT_SOURCE_DIR}/docs/checks)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/CheckDocs.inc)
file(GLOB pages CONFIGURE_DEPENDS ${folder}/cuda-*.md)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedDocs.cmake
  DEPENDS EmbedDocs.cmake ${pages}
  VERBATIM)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.html)
file(READ Page.html page)
file(CONFIGURE OUTPUT Page.inc CONTENT "R\"html_page(@page@)html_page\"" @ONLY)

cuda_tidy_library(CudaTidyReport
  SOURCES
    Baseline.cpp
    CheckDocs.cpp
    Drawing.cpp
    GitHub.cpp
    GitLab.cpp
    Html.cpp
    Identity.cpp
    Json.cpp Kernels.cpp
    Report.cpp
    Sarif.cpp
    Text.cpp
    ${embedded}
  DEPENDS CudaTidyChecks CudaTidyCompile)
target_include_directories(CudaTidyReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
