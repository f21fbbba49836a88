cuda_tidy_library(CudaTidyCompile
  SOURCES Borrow.cpp Command.cpp Database.cpp Files.cpp Installation.cpp NvccOptions.cpp
          Programs.cpp Translate.cpp)

cuda_tidy_library(CudaTidyDialect CLANG_PCH ALWAYS_LINK
  SOURCES Dialect.cpp Folders.cpp Repairs.cpp Respell.cpp)
