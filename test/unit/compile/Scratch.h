// A folder of files for one test.
#ifndef CUDA_TIDY_TEST_UNIT_COMPILE_SCRATCH_H
#define CUDA_TIDY_TEST_UNIT_COMPILE_SCRATCH_H

#include "compile/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "gmock/gmock.h"

namespace cudatidy {

class ScratchTest : public testing::Test {
protected:
  void SetUp() override {
    llvm::SmallString<128> Made;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("cuda-tidy-test", Made));
    Root = realPath(Made);
  }
  void TearDown() override {
    EXPECT_FALSE(llvm::sys::fs::remove_directories(Root));
  }

  std::string at(llvm::StringRef Name) const { return joinPath(Root, Name); }

  std::string write(llvm::StringRef Name, llvm::StringRef Text = "") const {
    std::error_code Failed = llvm::sys::fs::create_directories(
        llvm::sys::path::parent_path(at(Name)));
    llvm::raw_fd_ostream(at(Name), Failed) << Text;
    EXPECT_FALSE(Failed);
    return at(Name);
  }

  std::string Root;
};

template <class T> std::string errorOf(llvm::Expected<T> Value) {
  return Value ? "no error" : llvm::toString(Value.takeError());
}

} // namespace cudatidy

#endif
