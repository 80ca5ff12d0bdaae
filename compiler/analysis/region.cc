#include "compiler/analysis/region.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace bitlathe {
namespace {

std::optional<Range> Clip(const Range& range, int64_t low, int64_t high) {
  if (high < range.start || low > range.last()) return std::nullopt;
  const int64_t first = low <= range.start ? 0 : (low - range.start + range.step - 1) / range.step;
  const int64_t last = std::min(range.count - 1, (high - range.start) / range.step);
  if (first > last) return std::nullopt;
  return Range::Ascending(range.start + first * range.step, range.step, last - first + 1);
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

std::optional<Overlap> FindOverlap(const Region& region, const View& window) {
  Region shared;
  View in_window;
  for (int axis = 0; axis < region.size(); ++axis) {
    const View::Axis& along = window.axes[axis];
    if (along.count == 0) return std::nullopt;
    const Range written = Range::Ascending(window.starts[axis], along.step, along.count);
    const Range& wanted = region[axis];
    BITLATHE_CHECK(written.step == 1 || wanted.step == 1);
    const std::optional<Range> both = written.step == 1 ? Clip(wanted, written.start, written.last())
                                                        : Clip(written, wanted.start, wanted.last());
    if (!both) return std::nullopt;
    shared.push_back(*both);
    in_window.starts.push_back((both->start - window.starts[axis]) / along.step);
    in_window.axes.push_back({axis, both->count == 1 ? 1 : both->step / along.step, both->count});
  }
  return Overlap{RelativeTo(region, AsView(shared)), in_window};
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
