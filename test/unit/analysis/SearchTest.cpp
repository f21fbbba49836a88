// The verdicts of the driver, and its witnesses.
#include "Parsed.h"
#include "analysis/Verdicts.h"

#include <gtest/gtest.h>

using namespace cudatidy;

namespace {

const Exploration &explored(StringRef Kernel) {
  static Parsed Code(R"(
    __device__ int elsewhere(int);
    #define KERNEL(name, test) __global__ void name(int *p, int n) { \
      if (test) __syncthreads(); \
      __syncthreads(); }
    KERNEL(uniform, n > 3)
    KERNEL(inside, threadIdx.x < 64)
    KERNEL(fixed, threadIdx.x < n)
    KERNEL(accepted, threadIdx.x < 32 || n != 777)
    KERNEL(refused, threadIdx.x < 32 || n != 777)
    KERNEL(unknown, elsewhere(threadIdx.x))
    __global__ void strided(int *p, int n) {
      for (int i = threadIdx.x; i < n; i += 64) __syncthreads();
      __syncthreads();
    }
    void run(int *p, int n) {
      uniform<<<1, 64>>>(p, n);
      inside<<<1, 64>>>(p, n);
      fixed<<<1, 64>>>(p, 64);
      fixed<<<1, 64>>>(p, 40);
      unknown<<<1, 64>>>(p, n);
      strided<<<1, 64>>>(p, n);
      if (n > 0 && n <= 1000) accepted<<<1, 64>>>(p, n);
      if (n > 0 && n <= 700) refused<<<1, 64>>>(p, n);
    })");
  EXPECT_FALSE(Code.hasErrors());
  return explorationOf(Code.trace(Kernel), Code.program());
}

const KernelAnswer &barriersOf(StringRef Kernel) {
  return explored(Kernel)[Question::Barriers];
}

} // namespace

TEST(Search, AUniformGuardNeedsNoRun) {
  EXPECT_EQ(barriersOf("uniform").Is, Verdict::Proved);
  EXPECT_LE(barriersOf("inside").Is, Verdict::Tested);
}

TEST(Search, TheWorstLaunchCounts) {
  EXPECT_EQ(barriersOf("fixed").Is, Verdict::Fault);
  EXPECT_EQ(explored("fixed").Launches.size(), 2U);
  ASSERT_EQ(explored("fixed").Found.size(), 1U);
  EXPECT_EQ(explored("fixed").Found.front().Second.Thread, 40U);
}

TEST(Search, OnlyAcceptedValuesMakeAFault) {
  EXPECT_EQ(barriersOf("refused").Is, Verdict::Tested);
  ASSERT_EQ(barriersOf("accepted").Is, Verdict::Fault);
  const LaunchSetup &Witness = explored("accepted").Found.front().Shown.Setup;
  EXPECT_EQ(Witness.Block, (Triple{64, 1, 1}));
  EXPECT_TRUE(llvm::any_of(Witness.Inputs, [](const InputValue &Each) {
    return Each.Kind == InputValue::Number && Each.Value == 777;
  }));
}

TEST(Search, AFreeSizeGivesACondition) {
  EXPECT_EQ(barriersOf("strided").Is, Verdict::Conditional);
  EXPECT_EQ(barriersOf("strided").Conditions,
            std::set<std::string>{"'n' is a multiple of 64"});
}

TEST(Search, UnknownCodeIsNamed) {
  EXPECT_EQ(barriersOf("unknown").Is, Verdict::Undecided);
  EXPECT_EQ(barriersOf("unknown").Doubts, std::set{Limit::UnknownCode});
  EXPECT_TRUE(explored("unknown").Found.empty());
}
