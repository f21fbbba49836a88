#include "tracer/Store.h"
#include "values/Range.h"

#include <gtest/gtest.h>

using namespace cudatidy;

TEST(Terms, FoldConstantsInTheirType) {
  Terms Pool;
  const IntType Unsigned{32, false};
  EXPECT_EQ(Pool.binary(Op::Sub, Pool.constant(0), Pool.constant(1), Unsigned),
            Pool.constant(UINT32_MAX));
  EXPECT_EQ(Pool.binary(Op::Lt, Pool.constant(-1), Pool.constant(1), Unsigned),
            Pool.constant(0));
  EXPECT_TRUE(Pool.binary(Op::Div, Pool.constant(1), Pool.constant(0))
                  ->is(Op::Unknown));
}

TEST(Terms, SelectPartsOfAggregates) {
  Terms Pool;
  const Term *Key = Pool.constant(1), *Other = Pool.constant(2),
             *Value = Pool.unknown();
  const Term *Before = Pool.with(Pool.undefined(), Key, Value);
  const Term *Condition = Pool.truth(Pool.special(Register::ThreadX));
  const Term *After =
      Pool.select(Condition, Pool.with(Before, Other, Key), Before);
  EXPECT_EQ(Pool.part(After, Key), Value);
}

TEST(Terms, BecomeUnknownWhenTooTall) {
  Terms Pool;
  const Term *Value = Pool.special(Register::ThreadX);
  for (int I = 0; I < 10000; ++I)
    Value = Pool.binary(Op::Mul, Value, Pool.special(Register::BlockX));
  EXPECT_LT(Value->Height, 300);
  EXPECT_TRUE(Value->mentions(Term::Unknowns));
}

TEST(Ranges, FollowTheBlockShape) {
  Terms Pool;
  const Term *Warp =
      Pool.binary(Op::Div, Pool.special(Register::ThreadX), Pool.constant(32));
  EXPECT_EQ(Ranges({}).of(Warp).High, 31);
  EXPECT_EQ(Ranges({{128, 1, 1}, 128}).of(Warp).High, 3);
}

TEST(Stores, MergeOnlyWhatDiffers) {
  Terms Pool;
  llvm::BumpPtrAllocator Arena;
  Store Ours;
  for (unsigned Slot = 0; Slot < 1000; ++Slot)
    Ours.set(Slot, Pool.constant(Slot), Arena);
  Store Theirs = Ours;
  Theirs.set(700, Pool.constant(-1), Arena);
  std::vector<unsigned> Merged;
  Ours.merge(
      Theirs,
      [&](unsigned Slot, const Term *, const Term *Value) {
        Merged.push_back(Slot);
        return Value;
      },
      Arena);
  EXPECT_EQ(Merged, std::vector<unsigned>{700});
  EXPECT_EQ(Ours.get(700), Pool.constant(-1));
}
