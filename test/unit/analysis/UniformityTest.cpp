#include "values/Uniformity.h"
#include "Parsed.h"

#include <gtest/gtest.h>

using namespace cudatidy;

TEST(Uniformity, FindsTheWidestScopeOfAValue) {
  const std::vector<std::pair<std::string, cudatidy::Scope>> Cases = {
      {"n + gridDim.x", GridScope},
      {"p[n]", GridScope},
      {"blockIdx.x * blockDim.x", BlockScope},
      {"p[blockIdx.y]", BlockScope},
      {"(blockIdx.x * 256 + t) - t", BlockScope},
      {"__syncthreads_count(t)", BlockScope},
      {"t / 128", 128},
      {"t < 64", 64},
      {"t >> 5", WarpScope},
      {"(blockIdx.x * blockDim.x + t) / warpSize", WarpScope},
      {"(t ^ 7) / 32", WarpScope},
      {"__ballot_sync(~0u, t)", WarpScope},
      {"__shfl_sync(~0u, p[t], 0)", WarpScope},
      {"t % 32 < 16", 16},
      {"t & 8", 8},
      {"(t + 4) / 32", 4},
      {"t == 0", 1},
      {"t - 1 < 1024u", 1},
      {"t < n", 1},
      {"atomicAdd(p, 1)", 0},
  };
  std::string Source = "__global__ void k(int *p, int *out, int n) { const "
                       "unsigned t = threadIdx.x;\n";
  for (const auto &[Value, Widest] : Cases)
    Source += "*out = " + Value + ";\n";
  Parsed Code(Source + "}");
  ASSERT_FALSE(Code.hasErrors());
  Uniformity &Facts = Code.program().uniformity(Code.trace("k"));
  for (const auto [Case, Store] : llvm::zip_equal(Cases, Code.stores("k"))) {
    cudatidy::Scope Widest = 0;
    for (cudatidy::Scope Threads = 1; Threads <= GridScope; Threads *= 2)
      if (Threads != 1024 && Facts.of(Store->Stored, Threads).isUniform())
        Widest = Threads;
    EXPECT_EQ(Widest, Case.second) << Case.first;
  }
}

TEST(Uniformity, GivesNoWitnessForWhatItCannotSee) {
  Parsed Code(R"(
    __device__ int hidden();
    __device__ void f(int *out, int given) {
      *out = threadIdx.x - hidden();
      *out = given;
      *out = given + threadIdx.y;
    })");
  Uniformity &Facts = Code.program().uniformity(Code.trace("f"));
  const std::vector<const Event *> Stores = Code.stores("f");
  EXPECT_EQ(Facts.of(Stores[0]->Stored, BlockScope).Kind, Variation::Unknown);
  EXPECT_FALSE(Facts.of(Stores[1]->Stored, BlockScope).isUniform());
  EXPECT_FALSE(Facts.of(Stores[1]->Stored, BlockScope).differs());
  EXPECT_EQ(Facts.of(Stores[2]->Stored, BlockScope).Source,
            Code.program().terms().special(Register::ThreadY));
}
