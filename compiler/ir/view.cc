#include "compiler/ir/view.h"

#include <algorithm>
#include <bitset>

namespace bitlathe {
namespace {

bool IsEmpty(const View& view) {
  return std::ranges::any_of(view.axes, [](const View::Axis& axis) { return axis.count == 0; });
}

}  // namespace

View View::Identity(const Shape& shape) {
  View view{.starts = Dims(shape.size(), 0)};
  for (int axis = 0; axis < shape.size(); ++axis) view.axes.push_back({axis, 1, shape[axis]});
  return view;
}

View View::Broadcast(const Shape& from, const Shape& to) {
  View view{.starts = Dims(from.size(), 0)};
  const int added = static_cast<int>(to.size() - from.size());
  for (int axis = 0; axis < to.size(); ++axis) {
    const bool kept = axis >= added && from[axis - added] == to[axis];
    view.axes.push_back(kept ? Axis{axis - added, 1, to[axis]} : Axis{kBroadcast, 0, to[axis]});
  }
  return view;
}

View View::Permute(const Shape& shape, const Dims& order) {
  View view{.starts = Dims(shape.size(), 0)};
  for (int64_t source : order) view.axes.push_back({static_cast<int>(source), 1, shape[source]});
  return view;
}

View View::Slice(const Shape& shape, int axis, int64_t start, int64_t count, int64_t step) {
  View view = Identity(shape);
  view.starts[axis] = start;
  view.axes[axis] = {axis, step, count};
  return view.Normalized();
}

Shape View::shape() const {
  Shape shape;
  for (const Axis& axis : axes) shape.push_back(axis.count);
  return shape;
}

bool View::Fits(const Shape& source) const {
  if (starts.size() != source.size()) return false;
  const bool empty = IsEmpty(*this);
  std::bitset<64> named;
  for (const Axis& axis : axes) {
    if (axis.count < 0) return false;
    if (axis.source == kBroadcast) continue;
    if (axis.source < 0 || axis.source >= source.size() || named[axis.source] || axis.step == 0) return false;
    named[axis.source] = true;
    const __int128 last = starts[axis.source] + static_cast<__int128>(axis.step) * (axis.count - 1);
    if (!empty && (last < 0 || last >= source[axis.source])) return false;
  }
  for (int axis = 0; axis < source.size() && !empty; ++axis) {
    if (starts[axis] < 0 || starts[axis] >= source[axis]) return false;
  }
  return true;
}

View View::Normalized() const {
  View view = *this;
  const bool empty = IsEmpty(view);
  if (empty) std::ranges::fill(view.starts, 0);
  for (Axis& axis : view.axes) {
    if (axis.source == kBroadcast) {
      axis.step = 0;
    } else if (empty || axis.count == 1) {
      axis.step = 1;
    }
  }
  return view;
}

View View::Then(const View& outer) const {
  View view{.starts = starts};
  for (int axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].source != kBroadcast)
      view.starts[axes[axis].source] += axes[axis].step * outer.starts[axis];
  }
  for (const Axis& axis : outer.axes) {
    const Axis inner = axis.source == kBroadcast ? Axis{} : axes[axis.source];
    view.axes.push_back({inner.source, inner.step * axis.step, axis.count});
  }
  return view.Normalized();
}

Layout Layout::Viewed(const View& view) const {
  Layout viewed{.offset = offset};
  for (int axis = 0; axis < strides.size(); ++axis) viewed.offset += view.starts[axis] * strides[axis];
  for (const View::Axis& axis : view.axes) {
    viewed.shape.push_back(axis.count);
    viewed.strides.push_back(axis.source == View::kBroadcast ? 0 : axis.step * strides[axis.source]);
  }
  return viewed;
}

}  // namespace bitlathe
