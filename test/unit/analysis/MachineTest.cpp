// The machine's values, as the addresses of a kernel's last store show them.
#include "exec/Machine.h"
#include "Parsed.h"

#include <gtest/gtest.h>

using namespace cudatidy;

namespace {

struct Outcome {
  RunResult Result;
  /// The element of `out` that each thread has stored to last.
  std::map<unsigned, int64_t> Stored;
  Taints Taint = 0;
};

Parsed &kernels() {
  static Parsed Code(R"(
    __device__ int elsewhere(int);
    __global__ void wraps(char *out) {
      unsigned char small = 250 + threadIdx.x;
      out[small + ((threadIdx.x * 0x80000000u) >> 31) * 1000] = 1;
    }
    __global__ void rounds(char *out) {
      float big = 16777216.0f + threadIdx.x;
      out[(int)(big - 16777216.0f)] = 1;
    }
    __global__ void remembers(char *out) {
      __shared__ int cells[64];
      cells[threadIdx.x] = 256 * threadIdx.x;
      __syncthreads();
      out[((unsigned char *)cells)[4 * (63 - threadIdx.x) + 1]] = 1;
    }
    __global__ void shuffles(char *out) {
      out[__shfl_xor_sync(~0u, threadIdx.x, 1) + __popc(__ballot_sync(~0u, threadIdx.x < 5))] = 1;
    }
    __global__ void guesses(char *out) { out[elsewhere(threadIdx.x) + 1] = 1; }
    __global__ void races(char *out) {
      __shared__ int cells[64];
      cells[threadIdx.x] = threadIdx.x;
      out[threadIdx.x] = cells[threadIdx.x ^ 32];
    }
    __global__ void spins(char *out) {
      for (int i = 0; i < 4000; ++i) out[threadIdx.x] = i;
    })");
  return Code;
}

Outcome runBlock(StringRef Kernel, int64_t Steps = LaunchSetup().Steps) {
  const Trace &Of = kernels().trace(Kernel);
  const Event *Probe = kernels().stores(Kernel).back();
  const std::vector<Watch> Watched(Of.Events.size(), Watch::Races);
  const Plan Code(Of, Watched, /*HasAllValues=*/true);
  Outcome Seen;
  LaunchSetup Launch;
  Launch.Block = {64, 1, 1};
  Launch.Steps = Steps;
  Launch.Buffers.emplace_back();
  Launch.Inputs.assign(Code.Inputs.size(), {InputValue::Pointer});
  Launch.OnAccess = [&](const WarpAccess &Made) {
    if (&Made.Of != Probe)
      return;
    Seen.Taint |= Made.Addresses.Taint;
    forEachLane(Made.Lanes, [&](unsigned Lane) {
      Seen.Stored[(Made.Warp * LaneCount) + Lane] =
          Made.Addresses[Lane] - addressOfBuffer(0);
    });
  };
  Seen.Result = runMachine(Code, Launch);
  return Seen;
}

} // namespace

TEST(Machine, IntegersWrapInTheirTypes) {
  ASSERT_FALSE(kernels().hasErrors());
  const Outcome Seen = runBlock("wraps");
  EXPECT_EQ(Seen.Stored.at(5), 1255);
  EXPECT_EQ(Seen.Stored.at(6), 0);
}

TEST(Machine, FloatsRoundToEven) {
  const Outcome Seen = runBlock("rounds");
  EXPECT_EQ(Seen.Stored.at(1), 0);
  EXPECT_EQ(Seen.Stored.at(2), 2);
  EXPECT_EQ(Seen.Stored.at(3), 4);
}

TEST(Machine, ALoadGivesTheBytesThatWereStored) {
  const Outcome Seen = runBlock("remembers");
  EXPECT_EQ(Seen.Stored.at(3), 60);
  EXPECT_EQ(Seen.Taint, 0);
  EXPECT_TRUE(Seen.Result.Violations.empty());
}

TEST(Machine, WarpOperationsExchangeValues) {
  const Outcome Seen = runBlock("shuffles");
  EXPECT_EQ(Seen.Stored.at(2), 8);
  EXPECT_EQ(Seen.Stored.at(33), 32);
}

TEST(Machine, AnApproximationCarriesItsReason) {
  EXPECT_TRUE(runBlock("guesses").Taint & FromUnknownCode);
}

TEST(Machine, ARaceNamesItsThreads) {
  const Outcome Seen = runBlock("races");
  ASSERT_FALSE(Seen.Result.Violations.empty());
  const Violation &Race = Seen.Result.Violations.front();
  EXPECT_EQ(Race.Kind, Violation::SharedRace);
  EXPECT_EQ(Race.First.Thread ^ Race.Second.Thread, 32U);
}

TEST(Machine, ARunSaysThatItsStepsRanOut) {
  EXPECT_EQ(runBlock("spins").Result.Ending, RunResult::Finished);
  EXPECT_EQ(runBlock("spins", 100).Result.Ending, RunResult::OutOfSteps);
}
