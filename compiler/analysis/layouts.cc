#include "compiler/analysis/layouts.h"

#include <algorithm>
#include <bitset>
#include <cstdlib>

namespace bitlathe {

Layout Coalesced(const Layout& layout) {
  Layout runs{{1}, {0}, layout.offset};
  for (int axis = 0; axis < layout.shape.size(); ++axis) {
    const int64_t extent = layout.shape[axis];
    const int64_t stride = layout.strides[axis];
    if (extent == 1) continue;
    if (runs.shape.back() == 1 || runs.strides.back() == stride * extent) {
      runs.shape.back() *= extent;
      runs.strides.back() = stride;
    } else {
      runs.shape.push_back(extent);
      runs.strides.push_back(stride);
    }
  }
  return runs;
}

std::optional<Layout> Reshaped(const Layout& layout, const Shape& shape) {
  const Layout runs = Coalesced(layout);
  Dims strides(shape.size());
  size_t run = runs.shape.size() - 1;
  int64_t taken = 1;  // The product of the extents that have been cut from this run.
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    if (taken == runs.shape[run] && run > 0) {
      --run;
      taken = 1;
    }
    strides[axis] = runs.strides[run] * taken;
    taken *= shape[axis];
    if (runs.shape[run] % taken != 0) return std::nullopt;
  }
  return Layout{shape, strides, layout.offset};
}

// Row-major positions are linear in the index. So a view reads the right elements if its strides are
// the layout's and each source axis, used once, stays in range.
std::optional<View> ViewReading(const Shape& source, const Layout& layout) {
  const Dims pitches = RowMajorStrides(source);
  View view;
  for (int axis = 0; axis < source.size(); ++axis)
    view.starts.push_back(layout.offset / pitches[axis] % source[axis]);
  std::bitset<kMaxRank> used;
  for (int axis = static_cast<int>(layout.shape.size()) - 1; axis >= 0; --axis) {
    int64_t count = layout.shape[axis];
    int64_t stride = layout.strides[axis];
    if (count == 1 || stride == 0) {
      view.axes.push_back({View::kBroadcast, 0, count});
      continue;
    }
    while (count > 1) {
      const auto* pitch =
          std::ranges::find_if(pitches, [&](int64_t each) { return each <= std::abs(stride); });
      const auto along = static_cast<int>(pitch - pitches.begin());
      if (pitch == pitches.end() || used[along] || stride % *pitch != 0) return std::nullopt;
      used[along] = true;
      const int64_t step = stride / *pitch;
      const int64_t room = step > 0 ? source[along] - 1 - view.starts[along] : view.starts[along];
      const int64_t taken = std::min(count, room / std::abs(step) + 1);
      if (count % taken != 0) return std::nullopt;
      view.axes.push_back({along, step, taken});
      count /= taken;
      stride *= taken;
    }
  }
  std::ranges::reverse(view.axes);
  if (view.axes.size() > kMaxRank) return std::nullopt;
  return view;
}

}  // namespace bitlathe
