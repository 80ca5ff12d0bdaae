#include "compiler/analysis/region.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace bitlathe {
namespace {

// The inverse of `value` modulo `modulus`, which share no factor, by Euclid's algorithm.
int64_t ModularInverse(int64_t value, int64_t modulus) {
  int64_t inverse = 1;
  int64_t next = 0;
  while (modulus != 0) {
    inverse = std::exchange(next, inverse - value / modulus * next);
    value = std::exchange(modulus, value % modulus);
  }
  return inverse;
}

// Two progressions meet at intervals of the least common multiple of their steps, or never.
std::optional<Range> Intersect(const Range& a, const Range& b) {
  const int64_t low = std::max(a.start, b.start);
  const int64_t high = std::min(a.last(), b.last());
  if (low > high) return std::nullopt;
  const int64_t common = std::gcd(a.step, b.step);
  if ((b.start - a.start) % common != 0) return std::nullopt;
  // Solves a.start + steps * a.step = b.start modulo b.step, and then moves to the first solution from `low`.
  const int64_t period = b.step / common;
  const __int128 steps =
      __int128{(b.start - a.start) / common} * ModularInverse(a.step / common, period) % period;
  const __int128 step = __int128{a.step} * period;
  const __int128 first = low + ((a.start + steps * a.step - low) % step + step) % step;
  if (first > high) return std::nullopt;
  const auto count = static_cast<int64_t>((high - first) / step + 1);
  return Range::Ascending(static_cast<int64_t>(first), static_cast<int64_t>(step), count);
}

// The distance that every two of its indices are a multiple of: 0 when there is only one.
int64_t Spacing(const Range& range) { return range.count == 1 ? 0 : range.step; }

}  // namespace

Range Range::Ascending(int64_t start, int64_t step, int64_t count) {
  if (count == 1) return {start, 1, 1};
  return {step < 0 ? start + step * (count - 1) : start, std::abs(step), count};
}

std::optional<Region> WholeRegion(const Shape& shape) {
  Region region;
  for (int64_t extent : shape) {
    if (extent == 0) return std::nullopt;
    region.push_back({0, 1, extent});
  }
  return region;
}

Shape ShapeOf(const Region& region) {
  Shape shape;
  for (const Range& range : region) shape.push_back(range.count);
  return shape;
}

Region Hull(const Region& a, const Region& b) {
  Region hull;
  for (int axis = 0; axis < a.size(); ++axis) {
    const int64_t first = std::min(a[axis].start, b[axis].start);
    const int64_t last = std::max(a[axis].last(), b[axis].last());
    const int64_t spacing = std::gcd(Spacing(a[axis]), Spacing(b[axis]));
    const int64_t step = std::max<int64_t>(1, std::gcd(spacing, a[axis].start - b[axis].start));
    hull.push_back({first, step, (last - first) / step + 1});
  }
  return hull;
}

View AsView(const Region& region) {
  View view;
  for (int axis = 0; axis < region.size(); ++axis) {
    view.starts.push_back(region[axis].start);
    view.axes.push_back({axis, region[axis].step, region[axis].count});
  }
  return view;
}

Region RegionReadBy(const View& view) {
  Region region;
  for (int64_t start : view.starts) region.push_back({start, 1, 1});
  for (const View::Axis& axis : view.axes) {
    if (axis.source == View::kBroadcast) continue;
    region[axis.source] = Range::Ascending(view.starts[axis.source], axis.step, axis.count);
  }
  return region;
}

View RelativeTo(const Region& held, View view) {
  for (int axis = 0; axis < held.size(); ++axis) {
    view.starts[axis] = (view.starts[axis] - held[axis].start) / held[axis].step;
  }
  for (View::Axis& axis : view.axes) {
    if (axis.source != View::kBroadcast && axis.count > 1) axis.step /= held[axis.source].step;
  }
  return view;
}

std::optional<Region> Intersection(const Region& a, const Region& b) {
  Region shared;
  for (int axis = 0; axis < a.size(); ++axis) {
    const std::optional<Range> both = Intersect(a[axis], b[axis]);
    if (!both) return std::nullopt;
    shared.push_back(*both);
  }
  return shared;
}

std::optional<Overlap> FindOverlap(const Region& region, const View& window) {
  if (ElementCount(window.shape()) == 0) return std::nullopt;
  const std::optional<Region> shared = Intersection(region, RegionReadBy(window));
  if (!shared) return std::nullopt;
  View in_window;
  for (int axis = 0; axis < region.size(); ++axis) {
    const Range& both = (*shared)[axis];
    const int64_t step = window.axes[axis].step;
    in_window.starts.push_back((both.start - window.starts[axis]) / step);
    in_window.axes.push_back({axis, both.count == 1 ? 1 : both.step / step, both.count});
  }
  return Overlap{RelativeTo(region, AsView(*shared)), in_window};
}

std::string ToString(const Region& region, const Shape& shape) {
  std::string text = "[";
  for (int axis = 0; axis < region.size(); ++axis) {
    const Range& range = region[axis];
    if (axis > 0) text += ", ";
    text += range.count == shape[axis] ? ":" : fmt::format("{}:{}", range.start, range.last() + 1);
    if (range.step != 1) text += fmt::format(":{}", range.step);
  }
  return text + "]";
}

}  // namespace bitlathe
