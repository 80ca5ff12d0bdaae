#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "compiler/analysis/needed_regions.h"

namespace bitlathe {
namespace {

std::vector<int64_t> Indices(const Range& range) {
  std::vector<int64_t> indices(range.count);
  for (int64_t i = 0; i < range.count; ++i) indices[i] = range.start + i * range.step;
  return indices;
}

TEST(Region, IntersectionAndHullOfEverySmallPairOfRanges) {
  std::vector<Range> ranges;
  for (int start = 0; start < 13; ++start) {
    for (int step = 1; step < 7; ++step) {
      for (int count = 1; start + step * (count - 1) < 13; ++count)
        ranges.push_back(Range::Ascending(start, step, count));
    }
  }
  for (const Range& a : ranges) {
    for (const Range& b : ranges) {
      std::vector<int64_t> shared;
      std::ranges::set_intersection(Indices(a), Indices(b), std::back_inserter(shared));
      const std::optional<Region> both = Intersection({a}, {b});
      ASSERT_EQ(both ? Indices(both->front()) : std::vector<int64_t>{}, shared);
      const std::vector<int64_t> hull = Indices(Hull({a}, {b})[0]);
      ASSERT_TRUE(std::ranges::includes(hull, Indices(a)) && std::ranges::includes(hull, Indices(b)));
    }
  }
}

TEST(Region, DescribesWhatTheOutputsNeedOfEachInput) {
  Graph graph;
  const NodeId x = graph.AddInput("x", {DType::kUint8, {12, 10}});
  const NodeId y = graph.AddInput("y", {DType::kUint8, {3, 10}});
  const NodeId joined = graph.Reshape(graph.Concat({graph.Elementwise(Op::kNot, {x}), y}, 0), {15, 2, 5});
  graph.AddOutput("rows", graph.Viewed(joined, View::Slice({15, 2, 5}, 0, 8, 4, -2)));
  EXPECT_EQ(DescribeInputRegions(graph), "x[2:9:2, :] (40 of 120 elements)\ny is not read\n");
}

}  // namespace
}  // namespace bitlathe
