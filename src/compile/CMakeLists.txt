cuda_tidy_library(CudaTidyCompile
  SOURCES Borrow.cpp Database.cpp Files.cpp Installation.cpp NvccOptions.cpp
          Translate.cpp)

cuda_tidy_library(CudaTidyDialect CLANG_PCH ALWAYS_LINK
  SOURCES Dialect.cpp Respell.cpp)
