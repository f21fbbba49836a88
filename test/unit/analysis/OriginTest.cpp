#include "values/Origin.h"
#include "Parsed.h"
#include "source/Gaps.h"

#include <gtest/gtest.h>

using namespace cudatidy;

TEST(Origins, SeeThroughCastsLocalsAndHelpers) {
  Parsed Code(R"(
    struct Pair { int first, second; };
    __device__ int &second(Pair *p) { return p->second; }
    __global__ void k(Pair *pairs, int n) {
      pairs[2].second = 0;
      Pair *later = pairs + n;
      second(later + 2 - n) = 0;
      ((char *)pairs)[20] = 0;
    })");
  ASSERT_FALSE(Code.hasErrors());
  ASSERT_EQ(Code.stores("k").size(), 3U);
  for (const Event *Store : Code.stores("k")) {
    const Origin At = originOf(Store->Value, Code.program().terms());
    LinearForm Offset;
    Offset.add(At.Offset);
    EXPECT_EQ(At.Base, Code.trace("k").Frames.front().Arguments[0]);
    EXPECT_TRUE(Offset.isConstant());
    EXPECT_EQ(Offset.Constant, 20);
  }
}

TEST(Traces, EndOnRecursionAndOnLoopsThatChasePointers) {
  Parsed Code(R"(
    struct Node { Node *next; int *cells; };
    Node *find(int);
    void chase(Node **list) {
      for (int i = 0; i < 9; ++i) { list[i] = find(i); list[i]->next->cells = nullptr; }
    }
    __device__ int depth(int n) { __syncthreads(); return n ? depth(n - 1) : 0; })");
  ASSERT_FALSE(Code.hasErrors());
  Code.trace("chase");
  EXPECT_TRUE(takeGaps().empty());
  EXPECT_EQ(Code.trace("depth").Frames.size(), 1U);
}

TEST(Traces, CountAnExhaustedBudget) {
  std::string Source = "__device__ void f0() { __syncthreads(); }\n";
  for (int I = 1; I <= 24; ++I) {
    const std::string Call = "f" + std::to_string(I - 1) + "();";
    Source +=
        "__device__ void f" + std::to_string(I) + "() {" + Call + Call + "}\n";
  }
  Parsed Code(Source);
  const FunctionDecl *Traced = functionOf(Code.trace("f24").Function);
  EXPECT_EQ(takeGaps(), (std::vector{std::pair(Traced, Limit::Steps)}));
}
