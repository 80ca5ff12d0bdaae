#include "compiler/ir/graph.h"

#include <gtest/gtest.h>

#include <limits>

namespace bitlathe {
namespace {

TEST(Graph, SharesEqualNodes) {
  Graph graph;
  const NodeId x = graph.AddInput("x", {DType::kUint8, {4}});
  const auto masked = [&](Bits mask) {
    return graph.Elementwise(Op::kAnd, {x, graph.Splat(DType::kUint8, mask, {4})});
  };
  EXPECT_EQ(masked(3), masked(3));
  EXPECT_NE(masked(3), masked(7));
}

TEST(Graph, RejectsOperandsOfDifferentTypes) {
  Graph graph;
  const NodeId x = graph.AddInput("x", {DType::kUint8, {4}});
  const NodeId y = graph.AddInput("y", {DType::kInt8, {4}});
  EXPECT_THROW(graph.Elementwise(Op::kAdd, {x, y}), InternalError);
}

TEST(View, ComposesAStrideWithAFlip) {
  const View every_fifth = View::Slice({12}, 0, 0, 3, 5);
  EXPECT_EQ(every_fifth.Then(View::Slice({3}, 0, 2, 3, -1)), View::Slice({12}, 0, 10, 3, -5));
}

TEST(View, FitsOnlyWithinItsSource) {
  EXPECT_TRUE(View::Slice({12}, 0, 11, 3, -5).Fits({12}));
  EXPECT_FALSE(View::Slice({12}, 0, 9, 3, -5).Fits({12}));
  EXPECT_FALSE(View::Slice({12}, 0, 1, 3, std::numeric_limits<int64_t>::max()).Fits({12}));
}

TEST(TensorType, RefusesAnOverflowBehindAnEmptyAxis) {
  EXPECT_TRUE(Validate({DType::kUint8, {0, int64_t{1} << 40}}).ok());
  EXPECT_FALSE(Validate({DType::kUint8, {0, int64_t{1} << 40, int64_t{1} << 40}}).ok());
}

}  // namespace
}  // namespace bitlathe
