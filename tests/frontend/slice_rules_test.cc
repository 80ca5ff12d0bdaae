// Each slice dialect against a second statement of its rule, which walks the axis in 128-bit arithmetic.
#include "compiler/frontend/numpy/slice_rules.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

namespace bitlathe::frontend {
namespace {

using Wide = __int128;
using Bound = std::optional<int64_t>;
using Picks = std::vector<int64_t>;

constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();
constexpr int64_t kHugeExtent = int64_t{1} << 57;

Picks Integers() {
  Picks all = {kLowest, kLowest + 1, -(int64_t{1} << 32), int64_t{1} << 32, kHighest - 1, kHighest};
  for (int64_t small = -7; small <= 7; ++small) all.push_back(small);
  return all;
}

// The source positions along one axis of a view, or nothing if it was refused.
std::optional<Picks> PicksOf(const StatusOr<View>& view) {
  if (!view.ok()) return std::nullopt;
  Picks picks;
  for (int64_t i = 0; i < view->axes[0].count; ++i) picks.push_back(view->starts[0] + i * view->axes[0].step);
  return picks;
}

std::optional<Picks> Walk(Wide start, Wide stop, Wide step) {
  if (step == 0) return std::nullopt;
  Picks picks;
  for (Wide at = start; step > 0 ? at < stop : at > stop; at += step)
    picks.push_back(static_cast<int64_t>(at));
  return picks;
}

// A walk may not start outside the axis, and ends where it leaves it.
std::optional<Picks> PythonRule(Wide extent, Bound start, Bound stop, int64_t step) {
  const auto wrapped = [&](Bound bound, Wide if_omitted) {
    return bound ? *bound + (*bound < 0 ? extent : 0) : if_omitted;
  };
  if (step > 0)
    return Walk(std::max<Wide>(wrapped(start, 0), 0), std::min(wrapped(stop, extent), extent), step);
  return Walk(std::min(wrapped(start, extent), extent - 1), std::max<Wide>(wrapped(stop, -1), -1), step);
}

// Python's, except that going backwards from before the front starts at element 0.
std::optional<Picks> OnnxRule(int64_t extent, int64_t start, int64_t end, int64_t step) {
  return PythonRule(extent, step < 0 && start < -extent ? 0 : start, end, step);
}

TEST(SliceRules, RangesOnEverySmallAxis) {
  const Picks integers = Integers();
  std::vector<Bound> bounds(integers.begin(), integers.end());
  bounds.emplace_back();
  for (int64_t extent = 0; extent <= 5; ++extent) {
    for (const Bound start : bounds) {
      for (const Bound stop : bounds) {
        for (const int64_t step : integers) {
          const auto where = [&] {
            return ToString(Dims{extent, start.value_or(99), stop.value_or(99), step});
          };
          const std::optional<Picks> python = PythonRule(extent, start, stop, step);
          const Subscript range{Subscript::kRange, start, stop, step};
          ASSERT_EQ(PicksOf(BasicIndexView({extent}, {&range, 1})), python) << where();
          const StridedSliceMasks masks{.begin = start ? 0U : 1U, .end = stop ? 0U : 1U};
          ASSERT_EQ(
              PicksOf(StridedSliceView({extent}, {start.value_or(2)}, {stop.value_or(2)}, {step}, masks)),
              python)
              << where();
          if (!start || !stop) continue;
          ASSERT_EQ(PicksOf(OnnxSliceView({extent}, {*start}, {*stop}, {-1}, {step})),
                    OnnxRule(extent, *start, *stop, step))
              << where();
        }
      }
    }
  }
}

TEST(SliceRules, RangesOnTheLargestAxis) {
  Picks bounds = Integers();
  bounds.insert(bounds.end(), {-kHugeExtent - 1, -kHugeExtent, kHugeExtent - 1, kHugeExtent});
  for (const int64_t start : bounds) {
    for (const int64_t stop : bounds) {
      for (const int64_t step :
           {kLowest, -kHugeExtent, -kHugeExtent / 3, kHugeExtent / 3, kHugeExtent - 1, kHighest}) {
        const Subscript range{Subscript::kRange, start, stop, step};
        ASSERT_EQ(PicksOf(BasicIndexView({kHugeExtent}, {&range, 1})),
                  PythonRule(kHugeExtent, start, stop, step));
        ASSERT_EQ(PicksOf(OnnxSliceView({kHugeExtent}, {start}, {stop}, {0}, {step})),
                  OnnxRule(kHugeExtent, start, stop, step));
      }
    }
  }
}

TEST(SliceRules, BeginAndSizeNeitherWrapNorClamp) {
  for (int64_t extent = 0; extent <= 5; ++extent) {
    for (const int64_t begin : Integers()) {
      for (const int64_t size : Integers()) {
        const Wide end = size == -1 ? extent : Wide{begin} + size;
        const bool fits = 0 <= begin && begin <= end && end <= extent;
        ASSERT_EQ(PicksOf(BeginSizeView({extent}, {begin}, {size})),
                  fits ? Walk(begin, end, 1) : std::nullopt)
            << ToString(Dims{extent, begin, size});
      }
    }
  }
}

TEST(SliceRules, ShrinkIsAnIntegerIndexWithAPositiveStride) {
  for (int64_t extent = 0; extent <= 5; ++extent) {
    for (const int64_t index : Integers()) {
      for (const int64_t stride : Integers()) {
        const StatusOr<View> view =
            StridedSliceView({extent}, {index}, {0}, {stride}, {.begin = 1, .shrink_axis = 1});
        ASSERT_EQ(view.ok(), stride > 0 && -extent <= index && index < extent)
            << ToString(Dims{extent, index, stride});
        if (view.ok()) ASSERT_EQ(*view, View{.starts = {(index + extent) % extent}});
      }
    }
  }
}

// The result's shape when each of three entries is 1:3, or nothing if that is refused.
std::optional<Shape> MaskedShape(Shape rest, const StridedSliceMasks& masks) {
  const uint64_t take_no_axis = masks.ellipsis | masks.new_axis;
  const int left_over = static_cast<int>(rest.size()) - 3 + std::popcount(take_no_axis);
  if (std::popcount(masks.ellipsis) > 1 || left_over < 0) return std::nullopt;
  Shape result;
  for (uint64_t entry = 1; entry < 8; entry *= 2) {
    if ((masks.ellipsis & entry) != 0) {
      result.insert(result.end(), rest.begin(), rest.begin() + left_over);
      rest.erase(rest.begin(), rest.begin() + left_over);
    } else if ((masks.new_axis & entry) != 0) {
      result.push_back(1);
    } else {
      const int64_t stop = (masks.end & entry) != 0 ? rest.front() : 3;
      if ((masks.shrink_axis & entry) == 0) result.push_back(stop - ((masks.begin & entry) != 0 ? 0 : 1));
      rest.erase(rest.begin());
    }
  }
  result.insert(result.end(), rest.begin(), rest.end());
  return result;
}

TEST(SliceRules, EveryCombinationOfMasksOnThreeEntries) {
  for (const Shape& shape : {Shape{5, 7}, Shape{5, 7, 9, 11}}) {
    for (uint64_t bits = 0; bits < 1 << 15; ++bits) {
      const StridedSliceMasks masks{bits & 7, bits >> 3 & 7, bits >> 6 & 7, bits >> 9 & 7, bits >> 12};
      const StatusOr<View> view = StridedSliceView(shape, {1, 1, 1}, {3, 3, 3}, {1, 1, 1}, masks);
      ASSERT_EQ(view.ok() ? std::optional(view->shape()) : std::nullopt, MaskedShape(shape, masks)) << bits;
    }
  }
}

}  // namespace
}  // namespace bitlathe::frontend
