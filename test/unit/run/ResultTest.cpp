#include "parse/Result.h"
#include "gtest/gtest.h"

using namespace cudatidy;

static Result example() {
  Result Made;
  Made.Inputs = {{"/old/a.cu", Input::Read, 7},
                 {"/older/b.h", Input::Missing, 0}};
  Made.Findings.emplace_back().Warning.Fix = {{"/old/a.cu", 1, 2, "/old/text"}};
  return Made;
}

TEST(Result, MovesPathsAndNothingElseToANewRoot) {
  const std::optional<Result> Read =
      deserialize(serialize(example(), "/old"), "/new");
  ASSERT_TRUE(Read);
  EXPECT_EQ(Read->Inputs[0].Hash, 7U);
  EXPECT_EQ(Read->Inputs[1].Path, "/older/b.h");
  EXPECT_EQ(Read->Findings[0].Warning.Fix[0],
            (Edit{"/new/a.cu", 1, 2, "/old/text"}));
}

TEST(Result, IsRefusedWhenCutShortOrChanged) {
  const std::string Bytes = serialize(example());
  for (size_t I = 0; I < Bytes.size(); ++I) {
    std::string Changed = Bytes;
    Changed[I] ^= 1;
    EXPECT_FALSE(deserialize(Changed));
    EXPECT_FALSE(deserialize(Bytes.substr(0, I)));
  }
}
