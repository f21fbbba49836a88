// Happens-before, on two blocks of two warps. Warps 0 and 1 are of the first.
#include "exec/Ordering.h"

#include <gtest/gtest.h>

using namespace cudatidy;

namespace {

class Ordering : public testing::Test {
protected:
  static Event atomicIn(Scope Threads) {
    Event Made{Event::Atomic, false, false, {}, nullptr, nullptr, nullptr};
    Made.Operation.Threads = Threads;
    return Made;
  }

  /// Whether lane 0 of a warp comes after what lane 0 of warp 0 did first.
  bool follows(unsigned Warp) const {
    return Order.unordered(0, 1, First, Warp, 0) == 0;
  }

  static constexpr int64_t Flag = 64;
  HappensBefore Order{{0, 1}, 2};
  const uint32_t First = Order.now();
  const Event InGrid = atomicIn(GridScope), InBlock = atomicIn(BlockScope);
};

} // namespace

TEST_F(Ordering, AThreadFollowsOnlyItself) {
  EXPECT_EQ(Order.unordered(0, 0b11, First, 0, 0), 0b10U);
  EXPECT_FALSE(follows(1));
}

TEST_F(Ordering, ABarrierOrdersItsOwnThreads) {
  Order.meet({{0U, 0b011U}});
  EXPECT_EQ(Order.unordered(0, 0b111, First, 0, 0), 0b100U);
  Order.meetBlocks({0});
  EXPECT_TRUE(follows(1));
  EXPECT_FALSE(follows(2));
  Order.meetBlocks({0, 1});
  EXPECT_TRUE(follows(2));
}

TEST_F(Ordering, ASignalNeedsItsFence) {
  Order.signal(Flag, InGrid, 0, 0);
  Order.observe(Flag, InGrid, 2, 0);
  EXPECT_FALSE(follows(2));
  Order.fence(0, 1, GridScope);
  Order.signal(Flag, InGrid, 0, 0);
  Order.observe(Flag, InGrid, 2, 0);
  EXPECT_TRUE(follows(2));
  EXPECT_FALSE(follows(3));
  Order.meetBlocks({1});
  EXPECT_TRUE(follows(3));
}

TEST_F(Ordering, ANarrowScopeStaysInItsBlock) {
  Order.fence(0, 1, BlockScope);
  Order.signal(Flag, InGrid, 0, 0);
  Order.observe(Flag, InBlock, 1, 0);
  Order.observe(Flag, InGrid, 2, 0);
  EXPECT_TRUE(follows(1));
  EXPECT_FALSE(follows(2));
}

TEST_F(Ordering, AStoreEndsAReleaseSequence) {
  Order.fence(0, 1, GridScope);
  Order.signal(Flag, InGrid, 0, 0);
  Order.signal(Flag, InGrid, 1, 0);
  Order.observe(Flag, InGrid, 2, 0);
  EXPECT_TRUE(follows(2));
  Event Store = InGrid;
  Store.Does = Event::OnlyWrites;
  Order.signal(Flag, Store, 1, 0);
  Order.observe(Flag, InGrid, 3, 0);
  EXPECT_FALSE(follows(3));
}

TEST_F(Ordering, NoBarrierEndsACopy) {
  Order.meetBlocks({0, 1});
  EXPECT_EQ(Order.unordered(0, 1, HappensBefore::InFlight, 0, 0), 1U);
}
