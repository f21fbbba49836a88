#include "run/Workers.h"
#include "gtest/gtest.h"
#include <cstdlib>
#include <unistd.h>

using namespace cudatidy;

TEST(Workers, ACrashOrAHangCostsOnlyItsOwnTask) {
  Workers Pool({/*Jobs=*/1, /*Seconds=*/2, /*Megabytes=*/0});
  std::vector<Outcome> Ends;
  const auto Keep = [&](Outcome Ended) { Ends.push_back(std::move(Ended)); };
  Pool.submit(1, {[] { return std::string(1 << 20, 'x'); }, Keep});
  Pool.submit(2, {[] { return std::to_string(pause()); }, Keep});
  Pool.submit(3, {[]() -> std::string { std::abort(); }, Keep});
  EXPECT_EQ(Pool.run(), 0);
  ASSERT_EQ(Ends.size(), 3U);
  EXPECT_EQ(Ends[0].How, Outcome::Crashed);
  EXPECT_EQ(Ends[1].How, Outcome::TimedOut);
  EXPECT_EQ(Ends[2].Text.size(), 1U << 20);
}
