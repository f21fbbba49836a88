cuda_tidy_library(CudaTidySource CLANG_PCH
  SOURCES ArchTests.cpp Destructors.cpp Formula.cpp Gaps.cpp Index.cpp LinkNames.cpp Macros.cpp Mentions.cpp Names.cpp
          Results.cpp StandIns.cpp Symbols.cpp Text.cpp Unrolling.cpp Uses.cpp Walk.cpp
          WrittenUses.cpp
  DEPENDS CudaTidyModels CudaTidyLink)
